//! Turns a request into a plan, or into the cause of its failure.
//!
//! There are two planners. `grid` plans for a round robot, and `hybrid` plans for a robot with a
//! footprint. Under `motion_model: round`, `hybrid` first tries the path of `grid`. Both implement
//! the traits in `backend`, and all other code uses only those traits.

mod backend;
mod blocker;
mod error;
mod failure;
mod failure_message;
mod final_approach;
mod grid;
mod hybrid;
mod mapped_route;
mod matrix;
mod multi_goal;
mod one_way_conflict;
mod path_validity;
mod plan;
mod planner;
mod problem;
mod replanning;
mod request;
mod waypoints;
mod workspace;

pub(crate) use crate::hybrid_astar::{is_cusp, is_in_reverse};
pub(crate) use backend::{backend_for, path_checker_for};
pub use blocker::Blocker;
pub(crate) use blocker::name_of_obstacle_at;
pub use error::PlanError;
pub(crate) use failure::{Explanation, Failure};
#[cfg(feature = "python")]
pub(crate) use matrix::matrix_with_progress;
pub(crate) use matrix::{MAX_STATIONS, compute_trips, station_warning};
pub use matrix::{Matrix, MatrixError, Trip, matrix};
pub use plan::Plan;
pub use planner::Planner;
pub(crate) use planner::build_landmarks;
pub(crate) use problem::Problem;
pub(crate) use replanning::{Candidates, FailedSearch, GearChange, KeptPath, Replan, ReuseError};
pub use request::{Goal, Request};
pub use workspace::Effort;
pub(crate) use workspace::Workspace;
