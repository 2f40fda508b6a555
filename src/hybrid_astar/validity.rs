//! Whether the outline can still be driven along a path.

use super::collision_checker::CollisionChecker;
use super::grid_pose::GridPose;
use super::path_progress::{PathProgress, is_cusp};
use super::start_escape::{Rule, stride};
use crate::costmap::Costmap;
use crate::grid::Pose;
use crate::params::PlannerConfig;

/// A robot is on its path within this many metres, or its padding.
const SMALL_ERROR: f64 = 0.1;
/// The metres that a controller takes to mend a larger error.
const REJOINING: f64 = 1.0;

pub(crate) struct PathValidity {
    /// How many of the first poses are a way out of an overlap.
    pub escape_len: usize,
    /// The others that do not fit, or that are reached from one which does by a step that is not clear.
    pub blocked: Vec<usize>,
}

/// An escape may run at most `max_keepout_cells` cells through a keepout zone.
pub(crate) fn check_path(
    costmap: &Costmap,
    config: &PlannerConfig,
    path: &[Pose],
    max_keepout_cells: f64,
) -> PathValidity {
    let (checker, geometry) = (
        CollisionChecker::new(costmap, &config.travel).lenient(),
        costmap.geometry(),
    );
    let track: Vec<GridPose> = path
        .iter()
        .map(|&pose| GridPose::of(pose, geometry))
        .collect();
    // What is not a number, or far off the map, must not be swept.
    let is_placed = |pose: &GridPose| geometry.covers(pose.at) && pose.yaw.is_finite();
    let is_drivable = |track| checker.obeys_one_way(track, 1.0) && checker.is_clear(track);
    if track.is_empty() || track.iter().all(is_placed) && is_drivable(&track) {
        return PathValidity {
            escape_len: 0,
            blocked: Vec::new(),
        };
    }
    let fits: Vec<bool> = track
        .iter()
        .map(|pose| is_placed(pose) && checker.fits(pose))
        .collect();
    let limits = [
        config.search.max_escape_distance / geometry.resolution() + 1.0,
        max_keepout_cells,
    ];
    let exit = fits.iter().position(|&fits| fits).filter(|&exit| {
        exit > 0
            && track[..exit].iter().all(is_placed)
            && is_escape(&checker, &track[..=exit], limits)
    });
    let escape_len = exit.unwrap_or(0);
    let is_blocked =
        |&i: &usize| !fits[i] || i > escape_len && fits[i - 1] && !is_drivable(&track[i - 1..=i]);
    PathValidity {
        escape_len,
        blocked: (escape_len..track.len()).filter(is_blocked).collect(),
    }
}

/// Whether a robot that is off its path may be left to steer back onto it. A car cannot mend its error
/// at once, so the next stretch must also be clear when it is driven from where the robot is.
pub(crate) fn can_rejoin(
    costmap: &Costmap,
    config: &PlannerConfig,
    path: &[Pose],
    robot: Pose,
) -> bool {
    let mut progress = PathProgress::default();
    if progress.advance(path, robot) <= costmap.robot_shape().footprint_padding.max(SMALL_ERROR) {
        return true;
    }
    let (ahead, geometry) = (&path[progress.index..], costmap.geometry());
    let (mut track, mut driven) = (vec![GridPose::of(robot, geometry)], 0.0);
    for index in 1..ahead.len() {
        let step = ahead[0].isometry().inv_mul(&ahead[index].isometry());
        let pose = robot.compose(Pose::new(
            step.translation.x,
            step.translation.y,
            step.rotation.angle(),
        ));
        track.push(GridPose::of(pose, geometry));
        driven += ahead[index - 1]
            .position()
            .distance(ahead[index].position());
        if driven >= REJOINING || is_cusp(ahead, index) {
            break;
        }
    }
    track.iter().all(|pose| geometry.covers(pose.at))
        && CollisionChecker::new(costmap, &config.travel)
            .lenient()
            .is_clear(&track)
}

/// `left` is how far it may run outside a zone, and inside.
fn is_escape(checker: &CollisionChecker, track: &[GridPose], mut left: [f64; 2]) -> bool {
    let Some(rule) = Rule::new(checker, &track[0]) else {
        return false;
    };
    track.windows(2).all(|w| {
        rule.judge(&w[1]).is_some_and(|(_, is_in_zone)| {
            left[usize::from(is_in_zone)] -= stride(checker, &w[0], &w[1]);
            left[usize::from(is_in_zone)] >= 0.0
        })
    })
}
