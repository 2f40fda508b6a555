//! Whether the outline can still be driven along a path.

use super::escape::{Rule, stride};
use super::placement::Placement;
use super::progress::{Progress, is_cusp};
use super::room::Room;
use crate::costmap::Costmap;
use crate::grid::Pose;
use crate::params::Profile;

/// A robot is on its path within this many metres, or its padding.
const SMALL_ERROR: f64 = 0.1;
/// The metres that a controller takes to mend a larger error.
const REJOINING: f64 = 1.0;

pub(crate) struct Inspection {
    /// How many of the first poses are a way out of an overlap.
    pub escape_len: usize,
    /// The others that do not fit, or that are reached from one which does by a step that is not clear.
    pub blocked: Vec<usize>,
}

/// An escape may run at most `max_in_zone` cells through a keepout zone.
pub(crate) fn inspect(costmap: &Costmap, profile: &Profile, path: &[Pose], max_in_zone: f64) -> Inspection {
    let (room, geometry) = (Room::new(costmap, &profile.travel).lenient(), costmap.geometry());
    let track: Vec<Placement> = path.iter().map(|&pose| Placement::of(pose, geometry)).collect();
    // What is not a number, or far off the map, must not be swept.
    let is_placed = |pose: &Placement| geometry.covers(pose.at) && pose.yaw.is_finite();
    let is_drivable = |track| room.goes_with_traffic(track, 1.0) && room.is_clear(track);
    if track.is_empty() || track.iter().all(is_placed) && is_drivable(&track) {
        return Inspection { escape_len: 0, blocked: Vec::new() };
    }
    let fits: Vec<bool> = track.iter().map(|pose| is_placed(pose) && room.fits(pose)).collect();
    let limits = [profile.search.max_escape_distance / geometry.resolution() + 1.0, max_in_zone];
    let exit = fits.iter().position(|&fits| fits).filter(|&exit| {
        exit > 0 && track[..exit].iter().all(is_placed) && is_escape(&room, &track[..=exit], limits)
    });
    let escape_len = exit.unwrap_or(0);
    let is_blocked =
        |&i: &usize| !fits[i] || i > escape_len && fits[i - 1] && !is_drivable(&track[i - 1..=i]);
    Inspection { escape_len, blocked: (escape_len..track.len()).filter(is_blocked).collect() }
}

/// Whether a robot that is off its path may be left to steer back onto it. A car cannot mend its error
/// at once, so the next stretch must also be clear when it is driven from where the robot is.
pub(crate) fn can_rejoin(costmap: &Costmap, profile: &Profile, path: &[Pose], robot: Pose) -> bool {
    let mut progress = Progress::default();
    if progress.advance(path, robot) <= costmap.body().footprint_padding.max(SMALL_ERROR) {
        return true;
    }
    let (ahead, geometry) = (&path[progress.index..], costmap.geometry());
    let (mut track, mut driven) = (vec![Placement::of(robot, geometry)], 0.0);
    for index in 1..ahead.len() {
        let step = ahead[0].isometry().inv_mul(&ahead[index].isometry());
        let pose = robot.compose(Pose::new(step.translation.x, step.translation.y, step.rotation.angle()));
        track.push(Placement::of(pose, geometry));
        driven += ahead[index - 1].position().distance(ahead[index].position());
        if driven >= REJOINING || is_cusp(ahead, index) {
            break;
        }
    }
    track.iter().all(|pose| geometry.covers(pose.at))
        && Room::new(costmap, &profile.travel).lenient().is_clear(&track)
}

/// `left` is how far it may run outside a zone, and inside.
fn is_escape(room: &Room, track: &[Placement], mut left: [f64; 2]) -> bool {
    let Some(rule) = Rule::new(room, &track[0]) else { return false };
    track.windows(2).all(|w| {
        rule.judge(&w[1]).is_some_and(|(_, is_in_zone)| {
            left[usize::from(is_in_zone)] -= stride(room, &w[0], &w[1]);
            left[usize::from(is_in_zone)] >= 0.0
        })
    })
}
