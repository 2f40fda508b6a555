//! `astar-planner`, the command line.

mod args;
mod commands;

pub use commands::main;
