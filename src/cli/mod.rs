//! `astar-planner`, the command line.

mod args;
mod check;
mod commands;
mod error;

pub use commands::main;
