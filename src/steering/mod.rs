//! Tracks for a robot with a shape and a way of steering. Lengths here are in cells.
//!
//! A `Room` says where the outline fits, and a `Vehicle` how it can move and what that costs.
//! `search` grows a `Tree` of moves from each end until a curve joins them, and `shorten` then
//! replaces the detours of the track by such curves.

mod curves;
mod escape;
mod field;
mod follower;
mod guide;
mod motion;
mod outline;
mod placement;
mod progress;
mod room;
mod search;
mod shorten;
mod tree;
mod validity;
mod vehicle;

pub(crate) use escape::escapes;
pub use follower::Follower;
pub(crate) use placement::Placement;
pub(crate) use progress::Progress;
pub(crate) use room::Room;
pub(crate) use search::{NoTrack, Search};
pub(crate) use shorten::{cheapest_way, shorten};
pub(crate) use tree::Root;
pub(crate) use validity::{can_rejoin, inspect};
pub(crate) use vehicle::Vehicle;
