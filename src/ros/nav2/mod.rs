//! What Nav2 expects of its planner server.

mod action_server;
mod actions;
mod bond;
mod costmap;
mod distro;
mod footprint;
mod lifecycle;

use std::sync::Arc;

use super::hub::Hub;
use super::parameters::Setter;
use super::wiring::{Fatal, Wiring};

/// Returns the bond of a managed node, and the topics of the raw costmap.
pub fn serve(
    wiring: &mut Wiring,
    hub: &Arc<Hub>,
    setter: Arc<Setter>,
) -> Result<(Option<Arc<bond::Bond>>, Box<costmap::RawTopics>), Fatal> {
    let bond = hub.params().node.managed.then(|| lifecycle::serve(wiring, hub)).transpose()?;
    actions::serve(wiring, hub)?;
    costmap::serve(wiring, hub)?;
    footprint::serve(wiring, hub, setter)?;
    Ok((bond, Box::new(costmap::RawTopics::new(wiring)?)))
}
