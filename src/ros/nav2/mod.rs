//! What Nav2 expects of its planner server.

mod action_server;
mod actions;
mod bond;
mod costmap;
mod distro;
mod footprint;
mod lifecycle;

use std::sync::Arc;

use lifecycle::Lifecycle;

use super::Fatal;
use super::mapping::CostmapTopics;
use super::node::Node;
use super::parameters::Setter;
use super::wiring::Wiring;

type Feeds = Vec<Box<dyn CostmapTopics>>;

/// Returns the lifecycle, and the costmap topics for the mapping thread to publish.
pub fn serve(
    wiring: &mut Wiring,
    node: &Arc<Node>,
    parameters: Arc<Setter>,
) -> Result<(Arc<Lifecycle>, Feeds), Fatal> {
    let lifecycle = Lifecycle::serve(wiring, node)?;
    actions::serve(wiring, node, &lifecycle)?;
    costmap::serve(wiring, node)?;
    footprint::serve(wiring, node, parameters)?;
    Ok((lifecycle, vec![Box::new(costmap::RawTopics::new(wiring)?)]))
}
