//! The cost model: what a cell, a step and a segment cost, and whether they are allowed.
//!
//! `CostModel::price` gives the price of a cell, and all else here is derived from it. Nothing
//! outside this module turns a cost byte into a price or a permission.

mod cost_model;
mod escape_rule;
mod fixed_point;
mod graph;
mod line_cost;
mod line_integral;

pub(crate) use cost_model::CostModel;
pub(crate) use escape_rule::EscapeRule;
pub(crate) use fixed_point::{BLOCKED, DIAGONAL, STRAIGHT};
pub(crate) use graph::{Direction, Graph, UndirectedGraph};
pub(crate) use line_cost::LineCost;
