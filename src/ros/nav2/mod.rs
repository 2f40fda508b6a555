//! What Nav2 expects of its planner server.

mod action_server;
mod actions;
mod bond;
mod costmap;
mod costmap_node;
mod distro;
mod filters;
mod footprint;
mod lifecycle;

use std::sync::Arc;

pub use costmap_node::keep_the_costmap_nodes_name;
use tokio::sync::mpsc::UnboundedReceiver;

use super::driver::Hub;
use super::executor::{Fatal, Spinning, Wiring};
use super::parameters::Setter;
use crate::engine::Output;

/// The bond of a managed node, the topics of the raw costmap, and the costmap's node.
type Parts = (Option<Arc<bond::Bond>>, Box<costmap::RawTopics>, Spinning);

pub fn serve(
    wiring: &mut Wiring,
    hub: &Arc<Hub>,
    setter: &Arc<Setter>,
    news: UnboundedReceiver<Output>,
) -> Result<Parts, Fatal> {
    let bond = hub
        .params()
        .node()
        .managed
        .then(|| lifecycle::serve(wiring, hub))
        .transpose()?;
    actions::serve(wiring, hub)?;
    costmap::serve(wiring, hub)?;
    filters::serve(wiring, hub, setter, news)?;
    footprint::serve(wiring, hub, setter.clone())?;
    Ok((
        bond,
        Box::new(costmap::RawTopics::new(wiring)?),
        costmap_node::start(wiring, setter)?,
    ))
}
