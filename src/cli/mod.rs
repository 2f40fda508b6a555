//! `astar-planner`, the command line. Each of its commands has a module.

mod args;
mod batch;
mod check;
mod costmap;
mod drawing;
mod error;
mod load;
mod matrix;
mod output;
mod plan;
mod replay;
mod rviz;

use std::io::ErrorKind;
use std::process::ExitCode;

use args::{Cli, Command};
use clap::Parser;
use error::Error;

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    // Each command returns whether it succeeded, or an error if its input is invalid.
    let result = match Cli::parse().command {
        Command::Plan(args) => plan::run(&args),
        Command::Batch(args) => batch::run(&args),
        Command::Matrix(args) => matrix::run(&args),
        Command::Costmap(args) => costmap::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Rviz(args) => rviz::run(&args),
        Command::Check(args) => check::run(&args),
    };
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        // The reader of the output, such as `head`, has seen all that it wanted.
        Err(Error::Output(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
