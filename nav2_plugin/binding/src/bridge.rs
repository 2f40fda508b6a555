//! The types and the functions that C++ sees. The crate `cxx` generates both sides of them.
//!
//! A function that returns a `Result` throws `rust::Error` in C++. That is how a panic gets there.
#![allow(
    unsafe_code,
    reason = "cxx generates unsafe code, and requires `unsafe` on the `extern \"C++\"` block"
)]

use crate::planner::{Planner, new_planner};

#[cxx::bridge(namespace = "astar_planner::binding")]
pub mod ffi {
    /// Selects the field of a `Parameter` that holds its value.
    enum ValueType {
        Bool,
        Integer,
        Float,
        Text,
    }

    /// A parameter of the planner server. The name begins with the planner id.
    struct Parameter {
        name: String,
        value_type: ValueType,
        boolean: bool,
        integer: i64,
        number: f64,
        text: String,
        description: String,
    }

    /// A layer that has a grid of its own.
    struct Layer<'a> {
        name: &'a str,
        plugin: &'a str,
        costs: &'a [u8],
    }

    /// Nav2's master grid. Its costs may be read only while its lock is held.
    struct Costmap<'a> {
        width: usize,
        height: usize,
        resolution: f64,
        origin: Point,
        costs: &'a [u8],
        layers: &'a [Layer<'a>],
        /// The class of each filter.
        filter_plugins: &'a [String],
        is_rolling: bool,
    }

    struct Point {
        x: f64,
        y: f64,
    }

    /// A pose as a message gives it. The quaternion is in the order x, y, z, w.
    struct Pose {
        position: Point,
        quaternion: [f64; 4],
    }

    struct Request {
        start: Pose,
        viapoints: Vec<Pose>,
        goal: Pose,
        /// The robot's corners, without the padding.
        footprint: Vec<Point>,
        footprint_padding: f64,
    }

    /// Each outcome but `Success` has the name of the exception in `nav2_core` that it stands for.
    enum Outcome {
        Success,
        StartOutsideMapBounds,
        GoalOutsideMapBounds,
        StartOccupied,
        GoalOccupied,
        NoValidPathCouldBeFound,
        PlannerTimedOut,
        PlannerCancelled,
        PlannerException,
    }

    struct PathPose {
        x: f64,
        y: f64,
        yaw: f64,
    }

    struct Answer {
        outcome: Outcome,
        /// Why there is no path. It is empty after a success.
        message: String,
        path: Vec<PathPose>,
    }

    struct LogLine {
        is_warning: bool,
        text: String,
    }

    extern "Rust" {
        /// Any thread may call its methods.
        type Planner;

        /// `parameters` may be all those of the server. Throws if one under `id` is refused.
        fn new_planner(id: &str, parameters: &[Parameter]) -> Result<Box<Planner>>;
        /// The parameters that the plugin should declare, with the values that are in force.
        fn declarations(&self) -> Result<Vec<Parameter>>;
        /// Throws if a value is refused. The settings then stay as they were.
        fn set_parameters(&self, parameters: &[Parameter]) -> Result<()>;

        /// Call this before each plan, while holding the locks of the costmap and its layers.
        fn copy_costs(&self, costmap: &Costmap) -> Result<()>;
        /// Plans on the costs that were last copied.
        fn plan(&self, request: &Request, cancel_checker: &CancelChecker) -> Result<Answer>;

        /// Call this about ten times a second, with the robot's pose in the global frame and then
        /// in the odometry frame, as far as those are known. It never waits for a plan.
        fn tick(&self, robot_poses: &[Pose]) -> Result<()>;
        fn take_log_lines(&self) -> Result<Vec<LogLine>>;
    }

    unsafe extern "C++" {
        include!("astar_planner/cancel_checker.hpp");

        type CancelChecker;

        fn is_cancelled(&self) -> Result<bool>;
    }
}
