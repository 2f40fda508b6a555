//! The command line's grammar.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::grid::Point;
use crate::planner::Goal;

/// Plans optimal paths on a map file, with no ROS.
#[derive(Parser)]
#[command(name = "astar-planner", version)]
#[command(
    after_help = "Exit status: 0 success, 1 no path, not the known optimum or something unsupported, 2 bad input."
)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Plan one path
    Plan {
        #[command(flatten)]
        common: Common,
        /// Metres and radians in the map's frame
        #[arg(long, value_name = "X,Y[,YAW]", value_parser = place, allow_hyphen_values = true)]
        start: Goal,
        /// Without a yaw, the path arrives with any heading. Of several goals, the cheapest is taken
        #[arg(long, required = true, value_name = "X,Y[,YAW]", value_parser = place, allow_hyphen_values = true)]
        goal: Vec<Goal>,
        /// Draw the map, its inflation and zones, the searched area, and the path or the blocker
        #[arg(long, value_name = "FILE")]
        png: Option<PathBuf>,
    },
    /// Answer a file of queries, and check them against any known optimal costs
    Batch {
        #[command(flatten)]
        common: Common,
        #[arg(
            help = "A CSV with start_x,start_y,goal_x,goal_y[,optimal_cost], or a Moving AI .scen"
        )]
        queries: PathBuf,
        /// Leave `poses` out of the JSON
        #[arg(long)]
        no_poses: bool,
    },
    /// Find the travel costs between all of a list of stations, as CSV or JSON
    Matrix {
        #[command(flatten)]
        common: Common,
        #[arg(help = "A CSV with name,x,y[,yaw]")]
        stations: PathBuf,
        /// Write a CSV file of the costs, or a .json with the lengths too
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Write the cost bytes as a grey image
    Costmap {
        #[command(flatten)]
        common: Common,
        /// A .pgm or .png
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Say what becomes of each key of a Nav2 file's planner and global costmap
    Check {
        /// A Nav2 parameter file
        nav2_params: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub(super) struct Common {
    #[arg(help = "A map_server YAML file, or a Moving AI .map")]
    pub map: PathBuf,
    /// A ROS parameter file
    #[arg(long, value_name = "FILE")]
    pub params_file: Vec<PathBuf>,
    /// Set one parameter, over any file
    #[arg(short, long, value_name = "NAME:=VALUE")]
    pub param: Vec<String>,
    /// A YAML file of one-way, cost and keepout zones
    #[arg(long, value_name = "FILE")]
    pub zones: Option<String>,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

fn place(text: &str) -> Result<Goal, &'static str> {
    let numbers = text
        .split(',')
        .map(|part| part.trim().parse().ok().filter(|v: &f64| v.is_finite()));
    match numbers.collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[x, y]) => Ok(Goal {
            point: Point::new(x, y),
            heading: None,
        }),
        Some(&[x, y, yaw]) => Ok(Goal {
            point: Point::new(x, y),
            heading: Some(yaw),
        }),
        _ => Err("expected two or three finite numbers, such as 1.5,-2 or 1.5,-2,3.14"),
    }
}
