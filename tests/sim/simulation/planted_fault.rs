//! Faults that a test can plant between the engine and the robot, to show that the judge catches
//! them. With each, the robot behaves as if the planner had that fault.

/// With `StaleSnapshot`, the costmap is this many seconds behind the sensors.
pub const SNAPSHOT_AGE: f64 = 1.0;
/// With `FalseArrival`, arrival is reported when this many metres of the path are left.
pub const FALSE_ARRIVAL_DISTANCE: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlantedFault {
    /// Empty paths do not reach the robot.
    NoStop,
    /// No echo reaches the costmap, although the sensors' messages arrive.
    NoMarks,
    /// A keepout zone is acknowledged, but does not reach the costmap.
    NoZones,
    /// Paths are planned and checked on an old costmap, and the engine does not know that.
    StaleSnapshot,
    /// The goal is reported as reached too early.
    FalseArrival,
}
