//! An optimal A* planner on occupancy grids. The library has no ROS in it.
//!
//! ```
//! use astar_planner::{Costmap, Geometry, OccupancyMap, Params, Planner, Point, Pose, Request};
//!
//! // A room of 5 × 5 m with one post in the middle.
//! let mut cells = vec![0; 100 * 100];
//! cells[50 * 100 + 50] = 100;
//! let map = OccupancyMap::new(Geometry::new(100, 100, 0.05, Pose::default())?, cells)?;
//!
//! let mut params = Params::default();
//! params.set("robot_radius", 0.3)?;
//! let costmap = Costmap::new(&map, &params);
//!
//! let request = Request::new(Pose::new(0.5, 2.5, 0.0), Point::new(4.5, 2.5));
//! let plan = Planner::default().plan(&costmap, &params, &request)?;
//! assert!(plan.length > 4.05, "the path bends round the post");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Site`] adds zones, patches and what sensors see. A [`Planner`] also takes waypoints and
//! several goals, and after a failure names the [`Blocker`]. [`matrix`] gives the travel costs
//! between all pairs of places.

mod block_astar;
mod cli;
mod config;
mod costmap;
mod demo_controller;
#[doc(hidden)]
mod engine;
mod formats;
mod grid;
mod hybrid_astar;
mod incident;
mod params;
mod planner;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "ros")]
mod ros;
mod site;
mod smoother;

pub use costmap::{Costmap, Zone};
pub use formats::{FileError, MapFile, ZoneError};
pub use grid::{Geometry, MapError, OccupancyMap, Patch, Point, Pose};
pub use params::{ParamError, Params, Value};
pub use planner::{
    Blocker, Effort, Goal, Matrix, MatrixError, Plan, PlanError, Planner, Request, Trip, matrix,
};
pub use site::{Sighting, SightingError, Site};

/// For this package's own programs and benchmarks. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::main as command_line;
    pub use crate::costmap::{KeptMarks, MasterGrid, Observation};
    pub use crate::demo_controller::{Follower, MAX_PATH_AGE};
    pub use crate::formats::{Query, read_queries};
    pub use crate::grid::Patch;
    pub use crate::incident::{Replay, SavedIncident, save as save_incident_in};
    #[cfg(feature = "ros")]
    pub use crate::ros::{demo_robot, path_follower, planner_node};

    /// What the node decides, for the mission simulator to drive.
    pub mod engine {
        pub use crate::config::{Declaration, Level, PluginSettings, Settings, SettingsReader};
        pub use crate::costmap::{CostmapView, LayerView};
        pub use crate::engine::*;
    }
}
