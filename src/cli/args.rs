//! The command line's commands and options. The doc comments here are its `--help` text.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::grid::Point;
use crate::planner::Goal;

const EXIT_STATUS_HELP: &str = "Exit status: 0 for success. 1 if there is no path, a cost is not \
                                the known optimum, or a key is unsupported. 2 for bad input.";

/// Plans optimal paths on a map file, with no ROS.
#[derive(Parser)]
#[command(name = "astar-planner", version, after_help = EXIT_STATUS_HELP)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Plan one path
    Plan(PlanArgs),
    /// Plan a file of queries, and check them against any known optimal costs
    Batch(BatchArgs),
    /// Find the travel costs between all pairs in a list of stations, as CSV or JSON
    Matrix(MatrixArgs),
    /// Write the cost of each cell as a grey image
    Costmap(CostmapArgs),
    /// Say which keys of a Nav2 file's planner and global costmap are supported
    Check(CheckArgs),
    /// Repeat the plan of an incident that the node has saved
    Replay(ReplayArgs),
    /// Print a configuration for RViz whose view shows the whole of a map
    Rviz(RvizArgs),
}

#[derive(Args)]
pub(super) struct PlanArgs {
    #[command(flatten)]
    pub common: CommonArgs,
    /// The start, in metres and radians in the map's frame
    #[arg(long, value_name = "X,Y[,YAW]", value_parser = parse_pose, allow_hyphen_values = true)]
    pub start: Goal,
    /// The goal. Without a yaw, the path may end with any heading. Of several goals, the cheapest
    /// is chosen
    #[arg(long, value_name = "X,Y[,YAW]", value_parser = parse_pose, allow_hyphen_values = true)]
    #[arg(required = true)]
    pub goal: Vec<Goal>,
    /// A waypoint on the way to the goal. Repeat it for several, in their order
    #[arg(long, value_name = "X,Y[,YAW]", value_parser = parse_pose, allow_hyphen_values = true)]
    pub via: Vec<Goal>,
    /// Draw the map with its zones, and the path or the blocker, with axes in metres
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct BatchArgs {
    #[command(flatten)]
    pub common: CommonArgs,
    #[arg(
        help = "A CSV file with start_x,start_y,goal_x,goal_y[,optimal_cost], or a Moving AI .scen"
    )]
    pub queries: PathBuf,
    /// Leave `poses` out of the JSON
    #[arg(long)]
    pub no_poses: bool,
}

#[derive(Args)]
pub(super) struct MatrixArgs {
    #[command(flatten)]
    pub common: CommonArgs,
    #[arg(help = "A CSV file with name,x,y[,yaw]")]
    pub stations: PathBuf,
    /// Write the costs to a CSV file, or the costs and the lengths to a .json file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Write each path's length in metres in place of its cost. JSON always has both
    #[arg(long, alias = "meters")]
    pub metres: bool,
    /// Draw the map with its zones and the stations, with axes in metres
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct CostmapArgs {
    #[command(flatten)]
    pub common: CommonArgs,
    /// The image to write, a .pgm or a .png
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
}

#[derive(Args)]
pub(super) struct CheckArgs {
    /// A Nav2 parameter file
    pub nav2_params: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(super) struct ReplayArgs {
    /// A .tar.gz file that the node has saved. Its log names the file
    pub incident: PathBuf,
    /// Try another value of a parameter. The result is then a first plan, with no kept path
    #[arg(short, long, value_name = "NAME:=VALUE")]
    pub param: Vec<String>,
    /// Draw the map with the marks of each sensor, the robot's track, and the path or the blocker
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    /// Print the result as one line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(super) struct RvizArgs {
    #[arg(help = "A map_server YAML file. The default is the map_file of the parameter file")]
    pub map: Option<PathBuf>,
    /// A ROS parameter file
    #[arg(long, value_name = "FILE")]
    pub params_file: Vec<PathBuf>,
}

// The arguments of every command that reads a map.
#[derive(Args)]
pub(super) struct CommonArgs {
    #[arg(help = "A map_server YAML file, or a Moving AI .map")]
    pub map: PathBuf,
    /// A ROS parameter file
    #[arg(long, value_name = "FILE")]
    pub params_file: Vec<PathBuf>,
    /// Set one parameter. It overrides any file
    #[arg(short, long, value_name = "NAME:=VALUE")]
    pub param: Vec<String>,
    /// A YAML file of one-way, cost and keepout zones
    #[arg(long, value_name = "FILE")]
    pub zones: Option<String>,
    /// Print each result as one line of JSON
    #[arg(long)]
    pub json: bool,
}

/// Parses `X,Y` or `X,Y,YAW`.
fn parse_pose(text: &str) -> Result<Goal, &'static str> {
    let parse_finite = |part: &str| part.trim().parse().ok().filter(|n: &f64| n.is_finite());
    let numbers: Option<Vec<f64>> = text.split(',').map(parse_finite).collect();
    match numbers.as_deref() {
        Some(&[x, y]) => Ok(Point::new(x, y).into()),
        Some(&[x, y, yaw]) => Ok(Goal {
            point: Point::new(x, y),
            heading: Some(yaw),
        }),
        _ => Err("expected two or three finite numbers, such as 1.5,-2 or 1.5,-2,3.14"),
    }
}
