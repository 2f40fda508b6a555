//! `planner_node`: the parts that it is made of.

use std::process::ExitCode;

use super::costmap_publisher::{self, GridTopics};
use super::driver::Hub;
use super::executor::{Fatal, reliable};
use super::log::Log;
use super::parameters::{self, Setter};
use super::process::{self, Process};
use super::{sensors, topics};
use crate::engine::Engine;

/// Runs the planner until SIGINT or SIGTERM.
pub fn planner_node() -> ExitCode {
    #[cfg(nav2)]
    super::nav2::keep_the_costmap_nodes_name();
    process::run("astar_planner", run)
}

async fn run(
    Process {
        mut wiring,
        clock,
        settings,
        mut shutdown,
    }: Process,
) -> Result<(), Fatal> {
    // Volatile, so that a restarted controller never drives an old path.
    let plan = wiring.advertise("plan", reliable(10))?;
    #[cfg_attr(not(nav2), expect(unused_variables))]
    let (hub, grids, filters) =
        Hub::start(settings.with_files(), clock, Log::new(&mut wiring)?, plan);
    let (last_word, sender) = (hub.plan.for_last_words(), hub.clone());
    process::on_panic(move || last_word(&sender.path(&[])));

    let setter = Setter::new(&mut wiring, &hub)?;
    parameters::serve(&mut wiring, &setter, false)?;
    #[cfg(nav2)]
    let (bond, raw_costmap, _costmap_node) =
        super::nav2::serve(&mut wiring, &hub, &setter, filters)?;
    #[cfg(not(nav2))]
    if hub.params().node().managed || !hub.params().layer_config().filters.is_empty() {
        return Err("managed and filters need a build with nav2_msgs and bond installed".into());
    }
    sensors::listen(&mut wiring, &hub)?;
    topics::listen(&mut wiring, &hub)?;
    let costmaps: Vec<Box<dyn costmap_publisher::CostmapTopics>> = vec![
        Box::new(GridTopics::new(&mut wiring)?),
        #[cfg(nav2)]
        raw_costmap,
    ];
    costmap_publisher::start(&mut wiring, &hub, costmaps, grids)?;

    let _spinning = wiring.spin();
    tokio::select! {
        () = shutdown.requested() => {}
        () = hub.keep_time() => {}
    }
    hub.with(Engine::shut_down);
    #[cfg(nav2)]
    bond.inspect(|bond| bond.hold(false));
    Ok(())
}
