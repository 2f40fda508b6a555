//! `planner_node`: the parts that it is made of.

use std::process::ExitCode;

use super::feed::{self, GridTopics};
use super::hub::Hub;
use super::log::Log;
use super::process::{self, Process};
use super::wiring::{Fatal, reliable};
use super::{parameters, topics};
use crate::engine::Engine;

/// Runs the planner until SIGINT or SIGTERM.
pub fn planner_node() -> ExitCode {
    process::run("astar_planner", run)
}

async fn run(Process { mut wiring, clock, settings, mut shutdown }: Process) -> Result<(), Fatal> {
    // Volatile, so that a restarted controller never drives an old path.
    let plan = wiring.advertise("plan", reliable(10))?;
    let (hub, grids) = Hub::start(settings.with_files(), clock, Log::new(&mut wiring)?, plan);
    let (last_word, sender) = (hub.plan.for_last_words(), hub.clone());
    process::on_panic(move || last_word(&sender.path(&[])));

    #[cfg_attr(not(nav2), expect(unused_variables))]
    let setter = parameters::serve(&mut wiring, &hub)?;
    #[cfg(nav2)]
    let (bond, raw_costmap) = super::nav2::serve(&mut wiring, &hub, setter)?;
    #[cfg(not(nav2))]
    if hub.params().node.managed {
        return Err("managed needs a build with nav2_msgs and bond installed".into());
    }
    topics::listen(&mut wiring, &hub)?;
    let costmaps: Vec<Box<dyn feed::CostmapTopics>> = vec![
        Box::new(GridTopics::new(&mut wiring)?),
        #[cfg(nav2)]
        raw_costmap,
    ];
    feed::start(&mut wiring, &hub, costmaps, grids)?;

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
