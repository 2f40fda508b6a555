//! The second node of the process, `global_costmap/global_costmap`. It has only the parameter
//! services, because Nav2's tools look for the costmap's parameters on a node with this name.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;

use crate::ros::FatalError;
use crate::ros::executor::{Executor, SpinGuard};
use crate::ros::parameters::{self, COSTMAP_NODE_NAME, NodeRole, ParameterSetter};
use crate::ros::ros_args::remappings;

/// Restarts the program with extra remapping rules, if the costmap node would otherwise get the
/// name or the namespace of the planner node.
///
/// The rules `__node:=` and `__ns:=` of a launch file apply to every node of the process. They can
/// only be overridden by earlier rules, and r2r reads rules only from the process's command line.
pub fn restart_if_costmap_node_is_remapped() {
    let name_rule = format!("{COSTMAP_NODE_NAME}:__node:={COSTMAP_NODE_NAME}");
    let has_restarted = std::env::args().any(|arg| arg == name_rule);
    if has_restarted || !remappings().any(|rule| rule.from.starts_with("__")) {
        return;
    }
    let planner_namespace = remappings()
        .find(|rule| rule.from == "__ns")
        .map(|rule| rule.to)
        .unwrap_or_default();
    let namespace = costmap_namespace(&planner_namespace);
    let namespace_rule = format!("{COSTMAP_NODE_NAME}:__ns:={namespace}");

    // `exec` replaces this process, and returns only if it fails.
    let error = match std::env::current_exe() {
        Ok(program) => Command::new(program)
            .args(["--ros-args", "-r", &name_rule, "-r", &namespace_rule, "--"])
            .args(std::env::args_os().skip(1))
            .exec(),
        Err(error) => error,
    };
    eprintln!("warning: the node {COSTMAP_NODE_NAME} cannot keep its name: {error}");
}

/// Creates the costmap node, and spins it until the returned guard is dropped.
pub fn start(
    planner_executor: &Executor,
    setter: &Arc<ParameterSetter>,
) -> Result<SpinGuard, FatalError> {
    let namespace = costmap_namespace(&planner_executor.node().namespace()?);
    let node = r2r::Node::create(r2r::Context::create()?, COSTMAP_NODE_NAME, &namespace)?;
    let mut executor = Executor::new(node);
    parameters::serve(&mut executor, setter, NodeRole::Costmap)?;
    Ok(executor.spin())
}

fn costmap_namespace(planner_namespace: &str) -> String {
    format!(
        "{}/{COSTMAP_NODE_NAME}",
        planner_namespace.trim_end_matches('/')
    )
}
