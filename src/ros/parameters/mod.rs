//! The ROS parameter services, implemented on top of the library's parameter table.
//!
//! r2r's own parameter services are not used, because they report no ranges and publish no
//! parameter events.

mod messages;
mod services;
mod setter;

#[cfg(nav2)]
pub use messages::parameter_message;
pub use services::{NodeRole, serve};
pub use setter::ParameterSetter;

/// The name of the node that has the costmap's parameters in Nav2. It is also the last part of that
/// node's namespace.
pub const COSTMAP_NODE_NAME: &str = "global_costmap";
