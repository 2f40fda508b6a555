//! `global_costmap/global_costmap`: the second node, on which Nav2's tools look for parameters.

use std::os::unix::process::CommandExt;
use std::sync::Arc;

use crate::ros::executor::{Fatal, Spinning, Wiring};
use crate::ros::parameters::{self, Setter};
use crate::ros::process::remappings;

const NAME: &str = "global_costmap";

/// A launch file's `__node:=` and `__ns:=` hold for every node of the process, and r2r reads only
/// the process's own arguments. So the program starts again, with earlier rules for this node.
pub fn keep_the_costmap_nodes_name() {
    let own_name = format!("{NAME}:__node:={NAME}");
    if std::env::args().all(|arg| arg != own_name)
        && remappings().any(|(from, _)| from.starts_with("__"))
    {
        let namespace = remappings()
            .find(|(from, _)| from == "__ns")
            .map(|(_, to)| to)
            .unwrap_or_default();
        let own_namespace = format!("{NAME}:__ns:={}/{NAME}", namespace.trim_end_matches('/'));
        let rules = ["--ros-args", "-r", &own_name, "-r", &own_namespace, "--"];
        let restart = |program| {
            std::process::Command::new(program)
                .args(rules)
                .args(std::env::args_os().skip(1))
                .exec()
        };
        eprintln!(
            "warning: the node {NAME} cannot keep its name: {}",
            std::env::current_exe().map_or_else(|error| error, restart)
        );
    }
}

pub fn start(wiring: &Wiring, setter: &Arc<Setter>) -> Result<Spinning, Fatal> {
    let namespace = format!(
        "{}/{NAME}",
        wiring.node().namespace()?.trim_end_matches('/')
    );
    let mut own = Wiring::new(r2r::Node::create(
        r2r::Context::create()?,
        NAME,
        &namespace,
    )?);
    parameters::serve(&mut own, setter, true)?;
    Ok(own.spin())
}
