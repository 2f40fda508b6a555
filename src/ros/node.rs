//! The `planner_node` program. This file creates the parts of the node and connects them.

use std::process::ExitCode;
use std::sync::Arc;

use super::costmap_publisher::{self, CostmapTopics, OccupancyGridTopics};
use super::driver::Driver;
use super::parameters::{self, NodeRole, ParameterSetter};
use super::process::{self, Process};
use super::qos::reliable;
use super::reports::diagnostics::DiagnosticsPublisher;
use super::reports::log::Log;
use super::reports::{incidents, markers};
use super::{FatalError, graph, sensors, topics};
use crate::engine::Engine;

/// Runs the planner until SIGINT or SIGTERM.
pub fn planner_node() -> ExitCode {
    if std::env::args().nth(1).as_deref() == Some(graph::LIST_TOPICS_ARGUMENT) {
        return graph::print_topics();
    }
    #[cfg(nav2)]
    super::nav2::restart_if_costmap_node_is_remapped();
    process::run("astar_planner", run)
}

async fn run(process: Process) -> Result<(), FatalError> {
    let Process {
        mut executor,
        clock,
        settings,
        mut shutdown,
    } = process;
    // The topic is not latched, so that a controller that restarts never follows an old path.
    let path_publisher = executor.advertise("plan", reliable(10))?;
    let settings = settings.with_files();
    let log = Log::new(&mut executor)?;
    let diagnostics = DiagnosticsPublisher::new(&mut executor)?;
    let (driver, outputs) = Driver::start(settings, clock, log, diagnostics, path_publisher);
    stop_robot_on_panic(&driver);

    let setter = ParameterSetter::new(&mut executor, &driver)?;
    parameters::serve(&mut executor, &setter, NodeRole::Planner)?;
    #[cfg(nav2)]
    let nav2 = super::nav2::serve(&mut executor, &driver, &setter, outputs.filters)?;
    #[cfg(not(nav2))]
    if driver.params().node().managed || !driver.params().layer_config().filters.is_empty() {
        return Err("managed and filters need a build with nav2_msgs and bond installed".into());
    }
    sensors::subscribe(&mut executor, &driver)?;
    graph::watch(&executor, driver.clone());
    topics::connect(&mut executor, &driver)?;
    let costmap_topics: Vec<Box<dyn CostmapTopics>> = vec![
        Box::new(OccupancyGridTopics::new(&mut executor)?),
        #[cfg(nav2)]
        Box::new(nav2.raw_costmap_topics),
    ];
    costmap_publisher::start(&mut executor, &driver, costmap_topics, outputs.costmap)?;
    markers::start(&mut executor, &driver)?;
    incidents::start(&mut executor, &driver, outputs.incidents)?;

    let _spin_guard = executor.spin();
    tokio::select! {
        () = shutdown.requested() => {}
        () = driver.poll_periodically() => {}
    }
    driver.with_engine(Engine::shut_down);
    #[cfg(nav2)]
    if let Some(bond) = &nav2.bond {
        bond.break_bond();
    }
    Ok(())
}

/// Makes a panic publish an empty path, which tells the controller to stop.
fn stop_robot_on_panic(driver: &Arc<Driver>) {
    let publish = driver.path_publisher.for_panic_hook();
    let driver = driver.clone();
    process::on_panic(move || publish(&driver.path_message(&[])));
}
