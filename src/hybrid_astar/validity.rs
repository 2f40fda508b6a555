//! Checks whether a robot with a footprint can still drive along an existing path. The paths that
//! are passed in are in the map's frame, in metres.

use super::collision_checker::CollisionChecker;
use super::grid_pose::GridPose;
use super::motion_primitives::TimeDirection;
use super::path_progress::{PathProgress, is_cusp};
use super::start_escape::{OverlapRule, escape_step_length};
use crate::costmap::Costmap;
use crate::grid::Pose;
use crate::params::PlannerConfig;

/// A robot counts as on its path if it deviates by at most this distance, or by at most its
/// padding.
const ON_PATH_TOLERANCE_M: f64 = 0.1;
/// The distance that a controller needs to correct a larger deviation.
const REJOIN_DISTANCE_M: f64 = 1.0;
/// An escape in an existing path may be this many cells longer than `max_escape_distance`.
const ESCAPE_LENGTH_SLACK: f64 = 1.0;

/// The result of `check_path`.
pub(crate) struct PathValidity {
    /// The number of poses at the start of the path that form an allowed escape from an overlap.
    pub escape_len: usize,
    /// The indices of the blocked poses after the escape. A pose is blocked if the footprint does
    /// not fit there. A pose is also blocked if the footprint fits at the previous pose, but the
    /// step between the two collides or goes against a one-way zone.
    pub blocked: Vec<usize>,
}

/// Finds the blocked poses of `path`. An escape at the start of the path is not blocked, if it
/// drives at most `max_keepout_length_cells` cells to leave a keepout zone.
pub(crate) fn check_path(
    costmap: &Costmap,
    config: &PlannerConfig,
    path: &[Pose],
    max_keepout_length_cells: f64,
) -> PathValidity {
    let geometry = costmap.geometry();
    let checker = CollisionChecker::new(costmap, &config.travel).lenient();
    let poses: Vec<GridPose> = path
        .iter()
        .map(|&pose| GridPose::of(pose, geometry))
        .collect();
    // The collision checker must not be given a pose that has a NaN or is far off the map.
    let is_on_map = |pose: &GridPose| geometry.covers(pose.at) && pose.yaw.is_finite();
    let is_drivable = |section: &[GridPose]| {
        checker.obeys_one_way(section, TimeDirection::Forward) && checker.is_clear(section)
    };
    if poses.is_empty() || (poses.iter().all(is_on_map) && is_drivable(&poses)) {
        return PathValidity {
            escape_len: 0,
            blocked: Vec::new(),
        };
    }

    let pose_fits: Vec<bool> = poses
        .iter()
        .map(|pose| is_on_map(pose) && checker.fits(pose))
        .collect();
    let allowance = EscapeAllowance {
        leaving_zone_cells: max_keepout_length_cells,
        other_cells: config.search.max_escape_distance / geometry.resolution()
            + ESCAPE_LENGTH_SLACK,
    };
    // The planner ends an escape at the first pose that its strict checker accepts. The lenient
    // checker used here may accept an earlier one, so both ends are tried.
    let exact_checker = CollisionChecker::new(costmap, &config.travel);
    let first_fitting = pose_fits.iter().position(|&fits| fits);
    let first_fitting_exactly =
        (0..poses.len()).find(|&index| pose_fits[index] && exact_checker.fits(&poses[index]));
    let is_end_of_escape = |&end: &usize| {
        end > 0
            && poses[..end].iter().all(is_on_map)
            && is_allowed_escape(&checker, &poses[..=end], allowance)
    };
    let mut possible_ends = vec![first_fitting_exactly, first_fitting];
    possible_ends.dedup();
    let escape_len = possible_ends
        .into_iter()
        .flatten()
        .find(is_end_of_escape)
        .unwrap_or(0);

    let is_reached_by_blocked_step = |index: usize| {
        index > escape_len && pose_fits[index - 1] && !is_drivable(&poses[index - 1..=index])
    };
    let blocked = (escape_len..poses.len())
        .filter(|&index| !pose_fits[index] || is_reached_by_blocked_step(index))
        .collect();
    PathValidity {
        escape_len,
        blocked,
    }
}

/// How far an escape may still drive.
#[derive(Clone, Copy)]
struct EscapeAllowance {
    /// The allowance for the steps that are driven to leave a keepout zone.
    leaving_zone_cells: f64,
    /// The allowance for all other steps.
    other_cells: f64,
}

/// Whether `poses` obey the overlap rule for an escape, and stay within `allowance`.
fn is_allowed_escape(
    checker: &CollisionChecker,
    poses: &[GridPose],
    mut allowance: EscapeAllowance,
) -> bool {
    let Some(rule) = OverlapRule::new(checker, &poses[0]) else {
        return false;
    };
    poses.windows(2).all(|step| {
        let Some(overlap) = rule.check_step(&step[0], &step[1]) else {
            return false;
        };
        let remaining_cells = if overlap.is_leaving_zone {
            &mut allowance.leaving_zone_cells
        } else {
            &mut allowance.other_cells
        };
        *remaining_cells -= escape_step_length(checker, &step[0], &step[1]);
        *remaining_cells >= 0.0
    })
}

/// Whether the controller may be left to steer the robot back onto `path`.
///
/// A car cannot correct a deviation at once. So if the robot is off its path, the next part of the
/// path must also be clear when it is driven from the robot's actual pose. A robot that can turn on
/// the spot must also have room to turn to the path's heading, which swings its tail out.
pub(crate) fn can_rejoin(
    costmap: &Costmap,
    config: &PlannerConfig,
    path: &[Pose],
    robot: Pose,
) -> bool {
    let mut progress = PathProgress::default();
    let deviation_m = progress.advance(path, robot);
    let padding_m = costmap.robot_shape().footprint_padding;
    if deviation_m <= padding_m.max(ON_PATH_TOLERANCE_M) {
        return true;
    }

    // Move the next part of the path rigidly, so that it starts at the robot.
    let geometry = costmap.geometry();
    let ahead = &path[progress.index..];
    let mut moved_path = vec![GridPose::of(robot, geometry)];
    let mut driven_m = 0.0;
    for index in 1..ahead.len() {
        let motion = ahead[0].isometry().inv_mul(&ahead[index].isometry());
        let moved_pose = robot.compose(Pose::from_isometry(&motion));
        moved_path.push(GridPose::of(moved_pose, geometry));
        driven_m += ahead[index - 1]
            .position()
            .distance(ahead[index].position());
        if driven_m >= REJOIN_DISTANCE_M || is_cusp(ahead, index) {
            break;
        }
    }
    if !moved_path.iter().all(|pose| geometry.covers(pose.at)) {
        return false;
    }
    let checker = CollisionChecker::new(costmap, &config.travel).lenient();
    let turn_to_path = [
        robot,
        Pose {
            yaw: ahead[0].yaw,
            ..robot
        },
    ];
    let turn_to_path = turn_to_path.map(|pose| GridPose::of(pose, geometry));
    let can_turn_on_the_spot = config.steering.tightest_turn_m().is_none();
    checker.is_clear(&moved_path)
        && (!can_turn_on_the_spot || checker.without_padding().is_clear(&turn_to_path))
}
