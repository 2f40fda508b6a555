//! How long a robot waits for an obstacle to leave its path before it takes a long detour.
//!
//! The obstacle may be another robot, which waits by the same rule. If both waited equally long,
//! both would take the detour and meet again. Two robots that meet head on see each other in
//! opposite directions. So the time depends on that direction: one robot leaves first, and the
//! other waits until it has gone.
//!
//! The directions are divided into three sectors, each narrower than a half turn. Two directions
//! that are opposite within `MAX_MISALIGNMENT_DEGREES` then never lie in the same sector.

use std::time::Duration;

/// The wait in the first sector. A person crosses the path in this time.
const SHORTEST_WAIT: Duration = Duration::from_secs(2);
/// Each further sector adds this much. In that time, a robot turns around and drives away.
const EXTRA_WAIT_PER_SECTOR: Duration = Duration::from_secs(5);
const MAX_MISALIGNMENT_DEGREES: f64 = 10.0;
/// Aisles mostly run along the map's axes or diagonals, so no sector begins near one of those.
const FIRST_SECTOR_START_DEGREES: f64 = -62.5;

/// `bearing` is the direction from the robot to the obstacle in the global frame, in radians.
pub(super) fn wait_time(bearing: f64) -> Duration {
    let degrees = (bearing.to_degrees() - FIRST_SECTOR_START_DEGREES).rem_euclid(360.0);
    let sector = (degrees / (180.0 - MAX_MISALIGNMENT_DEGREES)) as u32;
    SHORTEST_WAIT + EXTRA_WAIT_PER_SECTOR * sector
}
