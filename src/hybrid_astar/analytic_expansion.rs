//! The analytic expansion: connects two poses directly by a curve, such as a Dubins or Reeds-Shepp
//! curve, and checks that curve against the map.

use super::grid_pose::GridPose;
use super::motion_model::{DriveState, Vehicle};
use super::motion_primitives::{TimeDirection, sample_curve};

/// Only this many curves are checked against the map: the cheapest ones in free space.
const MAX_CURVES_CHECKED: usize = 3;
/// A connection is near-optimal if it costs at most this multiple of the cheapest curve's cost in
/// free space.
const NEAR_OPTIMAL_RATIO: f64 = 1.02;

/// A curve between two poses that is free of collisions and obeys the one-way zones.
pub(crate) struct Connection {
    /// The poses along the curve, including both ends.
    pub path: Vec<GridPose>,
    /// The cost in cells, including the penalties for changing gear or steering at both ends.
    pub cost: f64,
    /// Whether no curve could be much cheaper, even on a map without obstacles.
    pub is_near_optimal: bool,
}

/// The cheapest connection from the pose `from` to the pose `to`. Returns `None` if none of the
/// curves checked is clear and costs less than `cost_limit_cells`.
///
/// `state_before` and `state_after` are the gear and the turn direction of the steps that come
/// before and after the connection in a longer path. A state is `None` if there is no such step.
pub(crate) fn connect(
    vehicle: &Vehicle,
    [from, to]: [&GridPose; 2],
    [state_before, state_after]: [Option<DriveState>; 2],
    mut cost_limit_cells: f64,
) -> Option<Connection> {
    let checker = &vehicle.checker;
    let candidates = vehicle.candidate_curves(from, to, cost_limit_cells);
    let mut path = Vec::new();
    let mut best = None;
    for candidate in candidates.iter().take(MAX_CURVES_CHECKED) {
        if candidate.free_space_cost >= cost_limit_cells {
            continue;
        }
        // Most curves hit an obstacle or cost too much, and a few poses are enough to show that.
        // The estimate is not a lower bound, so a few curves just under the limit are lost.
        let allowance = cost_limit_cells - candidate.free_space_cost;
        if vehicle.estimate_added_cost(&candidate.curve, from, allowance) >= allowance {
            continue;
        }
        sample_curve(&candidate.curve, from, to, vehicle.pose_spacing, &mut path);
        let cost = vehicle.cost_between_states(&path, state_before, state_after, cost_limit_cells);
        if cost < cost_limit_cells
            && checker.obeys_one_way(&path, TimeDirection::Forward)
            && checker.is_clear(&path)
        {
            cost_limit_cells = cost;
            best = Some(Connection {
                path: std::mem::take(&mut path),
                cost,
                is_near_optimal: cost <= NEAR_OPTIMAL_RATIO * candidates[0].free_space_cost,
            });
        }
    }
    best
}
