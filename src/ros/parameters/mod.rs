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
