//! `astar-planner`, the command line.

mod args;
mod check;
mod commands;
mod error;
mod load;
mod matrix;

pub use commands::main;
