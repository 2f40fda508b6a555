//! The cost model: what it costs to travel over the costmap, and which moves are allowed.
//!
//! The costmap stores a *cost byte* for each cell, as in Nav2. `CostModel::cost_per_length` turns
//! that byte into the cost of travelling a unit of length through the cell. Everything else here is
//! derived from that function:
//!
//! - `Graph` gives the cost of a step between neighbouring cells, in fixed point, for the search.
//! - `LineCost` gives the cost of any straight line, in floating point, for smoothing and checking.
//! - `EscapeRule` says how a robot that starts on a blocked cell may leave it.
//!
//! No code outside this module turns a cost byte into a travel cost, or decides from a cost byte
//! whether a move is allowed. The one exception is `Costmap::write_open`, which picks the cells
//! that a footprint must not touch.

mod cost_model;
mod escape_rule;
mod fixed_point;
mod graph;
mod line_cost;
mod line_integral;

pub(crate) use cost_model::CostModel;
pub(crate) use escape_rule::EscapeRule;
pub(crate) use fixed_point::{BLOCKED, DIAGONAL, STRAIGHT};
pub(crate) use graph::{Direction, Graph, UndirectedGraph, UniformCells};
pub(crate) use line_cost::LineCost;
