//! The actions, services and topics that Nav2 expects its planner server to have.
//!
//! This module is compiled only if `nav2_msgs` and `bond` are installed. See `build.rs`.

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

pub use costmap_node::restart_if_costmap_node_is_remapped;
use tokio::sync::mpsc::UnboundedReceiver;

use super::FatalError;
use super::driver::Driver;
use super::executor::{Executor, SpinGuard};
use super::parameters::ParameterSetter;
use crate::engine::Output;

/// The parts of the Nav2 interface that the planner node keeps while it runs.
pub struct Nav2Handles {
    /// `None` unless the node is managed.
    pub bond: Option<Arc<bond::Bond>>,
    pub raw_costmap_topics: costmap::RawCostmapTopics,
    /// The costmap node spins until this is dropped.
    _costmap_node: SpinGuard,
}

pub fn serve(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    setter: &Arc<ParameterSetter>,
    filter_outputs: UnboundedReceiver<Output>,
) -> Result<Nav2Handles, FatalError> {
    let bond = if driver.params().node().managed {
        Some(lifecycle::serve(executor, driver)?)
    } else {
        None
    };
    actions::serve(executor, driver)?;
    costmap::serve(executor, driver)?;
    filters::serve(executor, driver, setter, filter_outputs)?;
    footprint::serve(executor, driver, setter.clone())?;
    Ok(Nav2Handles {
        bond,
        raw_costmap_topics: costmap::RawCostmapTopics::new(executor)?,
        _costmap_node: costmap_node::start(executor, setter)?,
    })
}
