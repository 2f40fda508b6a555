//! A request goes in, and a plan or the cause of its failure comes out.

mod blocker;
mod cause;
mod cheapest;
mod check;
mod drive;
mod error;
mod finish;
mod manoeuvre;
mod matrix;
mod plan;
mod request;
mod route;
mod solve;
mod survey;
mod task;
mod waypoints;

pub use blocker::Blocker;
pub use error::PlanError;
pub(crate) use manoeuvre::Manoeuvre;
pub(crate) use matrix::{MAX_STATIONS, Matrix, Trip, fault_of_station, matrix};
pub use plan::Plan;
pub use request::{Goal, Request};
pub(crate) use route::{Lost, Route};
#[cfg(feature = "python")]
pub(crate) use solve::tables_for;
pub use solve::{Effort, Planner};
pub(crate) use task::Task;
pub use waypoints::plan_through;
