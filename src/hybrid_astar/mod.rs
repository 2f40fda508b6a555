//! Tracks for a robot with a shape and a way of steering. Lengths here are in cells.
//!
//! A `CollisionChecker` says where the outline fits, and a `Vehicle` how it can move and what that costs.
//! `search` grows a `Tree` of moves from each end until a curve joins them, and `shorten` then
//! replaces the detours of the track by such curves.

mod analytic_expansion;
mod collision_checker;
mod convex_footprint;
mod distance_field;
mod dubins_reeds_shepp;
mod grid_pose;
mod motion_model;
mod motion_primitives;
mod obstacle_heuristic;
mod path_progress;
mod search;
mod start_escape;
mod tree;
mod validity;

pub(crate) use analytic_expansion::{cheapest_way, shortcut};
pub(crate) use collision_checker::CollisionChecker;
pub(crate) use grid_pose::GridPose;
pub(crate) use motion_model::Vehicle;
pub(crate) use path_progress::{PathProgress, is_cusp};
pub(crate) use search::{HybridAStar, HybridError};
pub(crate) use start_escape::escapes;
pub(crate) use tree::Endpoint;
pub(crate) use validity::{can_rejoin, check_path};
