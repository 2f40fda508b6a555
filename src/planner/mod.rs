//! A request goes in, and a plan or the cause of its failure comes out.

mod drive;
mod error;
mod manoeuvre;
mod plan;
mod request;
mod route;
mod solve;
mod task;
mod waypoints;

pub use error::PlanError;
pub(crate) use manoeuvre::Manoeuvre;
pub use plan::Plan;
pub use request::Request;
pub(crate) use route::{Lost, Route};
pub use solve::{Effort, Planner, textbook_planner};
pub(crate) use task::Task;
pub use waypoints::plan_through;
