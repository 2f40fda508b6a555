//! The cost model: what a cell, a step and a segment cost, and whether they are allowed.
//!
//! `CostModel::price` gives the price of a cell, and all else here is derived from it. Nothing
//! outside this module turns a cost byte into a price or a permission.

mod escape;
mod graph;
mod line;
mod price;
mod tariff;
mod terrain;

pub(crate) use escape::EscapeRule;
pub(crate) use graph::{Direction, Graph, TwoWay};
pub(crate) use price::CostModel;
pub(crate) use tariff::{BLOCKED, DIAGONAL, STRAIGHT};
pub(crate) use terrain::Terrain;
