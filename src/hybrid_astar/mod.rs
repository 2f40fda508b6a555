//! Path planning for a robot with a footprint, by bidirectional Hybrid A*.
//!
//! - `CollisionChecker` says where the footprint fits, and what it costs to be there.
//! - `Vehicle` says how the robot can move, and what each motion costs.
//! - `escapes` finds short paths out of a start pose at which the footprint overlaps an obstacle.
//! - `HybridAStar` grows a tree of motion primitives from the start and another from the goal,
//!   until an analytic expansion (`connect`) joins the two. Where a tree is stuck, `openings`
//!   finds out whether the robot can pass there, and corrects the heuristic if it cannot.
//! - `shortcut` then replaces the detours of the path by analytic expansions.
//! - `check_path`, `can_rejoin` and `PathProgress` are used while the robot follows the path.
//!
//! Unless a name or a comment says otherwise, lengths are in cells and angles are in radians. Costs
//! are in cells too: driving straight ahead through one cell of free space costs 1. A *step* is the
//! motion between two consecutive poses of a path. A *cusp* is a pose at which the robot changes
//! between driving forwards and in reverse.

mod analytic_expansion;
mod collision_checker;
mod distance_field;
mod dubins_reeds_shepp;
mod enclosure;
mod grid_footprint;
mod grid_pose;
mod motion_model;
mod motion_primitives;
mod obstacle_heuristic;
mod openings;
mod path_progress;
mod resolution_levels;
mod search;
mod shortcut;
mod start_escape;
mod tree;
mod tree_pair;
mod validity;
mod wall_departure;

pub(crate) use analytic_expansion::connect;
pub(crate) use collision_checker::CollisionChecker;
pub(crate) use grid_pose::GridPose;
pub(crate) use motion_model::Vehicle;
pub(crate) use motion_primitives::MAX_TURN_PER_STEP;
pub(crate) use path_progress::{PathProgress, is_cusp, is_in_reverse};
pub(crate) use search::{HybridAStar, HybridError, MAX_EXPANSIONS};
pub(crate) use shortcut::shortcut;
pub(crate) use start_escape::{Escape, escapes};
pub(crate) use tree::Endpoint;
pub(crate) use validity::{can_rejoin, check_path};
