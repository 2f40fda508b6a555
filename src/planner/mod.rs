//! A request goes in, and a plan or the cause of its failure comes out.

mod blocker;
mod cause;
mod check;
mod drive;
mod error;
mod finish;
mod manoeuvre;
mod matrix;
mod multi_goal;
mod plan;
mod planner;
mod problem;
mod request;
mod route;
mod survey;
mod validity;
mod waypoints;

pub use blocker::Blocker;
pub use error::PlanError;
pub(crate) use manoeuvre::Manoeuvre;
pub(crate) use matrix::{MAX_STATIONS, Matrix, Trip, matrix, station_warning};
pub use plan::Plan;
#[cfg(feature = "python")]
pub(crate) use planner::build_landmarks;
pub use planner::{Effort, Planner};
pub(crate) use problem::Problem;
pub use request::{Goal, Request};
pub(crate) use route::{Lost, Route};
pub use validity::blocked_poses;
pub use waypoints::plan_through;
