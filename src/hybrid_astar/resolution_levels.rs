//! The resolutions at which Hybrid A* searches. Each level has its own motion primitives, and its
//! own bins of position and heading.
//!
//! The first three levels are in proportion to the robot's size. But a large robot must find the
//! same few centimetres of spare room as a small one, so it has more levels, each twice as fine as
//! the one before.

use std::f64::consts::{PI, TAU};

use super::grid_pose::GridPose;
use super::motion_model::Vehicle;
use super::motion_primitives::Primitive;

/// The levels are numbered from the coarsest to the finest.
pub(super) const COARSE_LEVEL: usize = 0;
pub(super) const MEDIUM_LEVEL: usize = 1;
pub(super) const FINE_LEVEL: usize = 2;
/// No robot has more levels than this.
const MAX_LEVEL_COUNT: usize = 8;
/// Levels are added until the side of a bin is at most this long.
const MAX_FINEST_BIN_SIDE_M: f64 = 0.05;

/// The side of a bin at the first levels, as a fraction of the robot's size.
const BIN_SIDE_FRACTIONS: [f64; FINE_LEVEL + 1] = [0.5, 0.2, 0.07];
/// The least number of heading bins in a full turn, at the first levels.
const HEADING_COUNTS: [f64; FINE_LEVEL + 1] = [16.0, 40.0, 96.0];
/// The robot's size is its circumscribed radius, but at least this many cells. A robot that is
/// small compared with a cell would otherwise need too many bins.
const MIN_ROBOT_SIZE: f64 = 4.0;
/// The turning radius is at most this multiple of the robot's size. A robot that is small compared
/// with its turning circle would otherwise need too many bins.
const MAX_TURNING_RADIUS_RATIO: f64 = 3.0;
/// The length of a primitive, in bin sides. It is just over √2, the diagonal of a bin.
const PRIMITIVE_LENGTH_BINS: f64 = 1.42;
/// The turn of a primitive, in heading bins. It is just over one bin.
const PRIMITIVE_TURN_BINS: f64 = 1.05;

/// The motion primitives of one level, and bins so small that each primitive leaves its bin.
pub(super) struct ResolutionLevel {
    pub primitives: Vec<Primitive>,
    pub bins: PoseBins,
}

impl ResolutionLevel {
    /// The number of levels that the search has for this robot.
    pub fn count(vehicle: &Vehicle) -> usize {
        let resolution = vehicle.checker.costmap.geometry().resolution();
        let is_fine_enough =
            |&level: &usize| bin_side(vehicle, level) * resolution <= MAX_FINEST_BIN_SIDE_M;
        let finest_level = (FINE_LEVEL..MAX_LEVEL_COUNT).find(is_fine_enough);
        finest_level.map_or(MAX_LEVEL_COUNT, |level| level + 1)
    }

    pub fn new(vehicle: &Vehicle, level: usize) -> Self {
        let bin_side = bin_side(vehicle, level);
        let max_bin_angle = TAU / HEADING_COUNTS[level.min(FINE_LEVEL)] / refinement(level);
        let primitives = vehicle.primitives(
            PRIMITIVE_LENGTH_BINS * bin_side,
            PRIMITIVE_TURN_BINS * max_bin_angle,
        );
        // The turning radius may allow only a smaller turn. The heading bins then shrink to match.
        let bin_angle = primitives
            .iter()
            .map(|primitive| primitive.turn().abs())
            .filter(|&turn| turn > 0.0)
            .fold(max_bin_angle, f64::min);
        Self {
            primitives,
            bins: PoseBins::new(bin_side, bin_angle),
        }
    }
}

/// How many times finer than `FINE_LEVEL` a level is. It is 1 for the coarser levels too.
fn refinement(level: usize) -> f64 {
    f64::from(1 << level.saturating_sub(FINE_LEVEL))
}

/// The side of a bin at `level`, in cells.
fn bin_side(vehicle: &Vehicle, level: usize) -> f64 {
    let robot_size = vehicle
        .checker
        .footprint
        .circumscribed_radius
        .max(vehicle.capabilities.turning_radius / MAX_TURNING_RADIUS_RATIO)
        .max(MIN_ROBOT_SIZE);
    BIN_SIDE_FRACTIONS[level.min(FINE_LEVEL)] * robot_size / refinement(level)
}

/// Divides all poses into bins. A bin is a square of positions with an interval of headings.
#[derive(Clone, Copy)]
pub(super) struct PoseBins {
    bins_per_cell: f64,
    bins_per_radian: f64,
}

impl PoseBins {
    /// Each bin is `side` cells wide, and covers `angle` radians.
    pub fn new(side: f64, angle: f64) -> Self {
        Self {
            bins_per_cell: 1.0 / side,
            bins_per_radian: 1.0 / angle,
        }
    }

    /// The side of a bin, in cells.
    pub fn side(self) -> f64 {
        1.0 / self.bins_per_cell
    }

    /// The number that identifies the bin of `pose`. It has 24 bits for x, 24 bits for y, and 16
    /// bits for the heading.
    pub fn key(self, pose: &GridPose) -> u64 {
        let truncate = |index: f64| u64::from(index as i32 as u32);
        let x = truncate(pose.at.x * self.bins_per_cell);
        let y = truncate(pose.at.y * self.bins_per_cell);
        let heading = truncate((pose.yaw + PI) * self.bins_per_radian);
        (x << 40) ^ (y << 16) ^ heading
    }
}
