//! Smoothing: stretches of a track are replaced by curves that are clear and cost less. So the
//! curvature limit holds throughout, and a cusp stays only where it pays.

use super::grid_pose::GridPose;
use super::motion_model::{Gear, Vehicle};
use super::motion_primitives::trace;

/// Of the curves between two poses, this many of the cheapest are tried.
const TRIES: usize = 3;
/// A replacement must save this many cells.
const WORTH: f64 = 0.02;
/// The longest stretch that is replaced, in steps.
const LONGEST: usize = 256;

/// A round that saves this share of the cost is followed by another.
const GOOD_GAIN: f64 = 0.02;
const MAX_ROUNDS: usize = 5;

pub(super) struct Curve {
    pub track: Vec<GridPose>,
    pub cost: f64,
    /// Whether no curve could do much better, even with nothing in the way.
    pub is_unbeatable: bool,
}

/// The cheapest clear curve between two poses, with the gears before and after them.
pub(super) fn connect(
    vehicle: &Vehicle,
    ends: [&GridPose; 2],
    gears: [Option<Gear>; 2],
    mut cost_limit_cells: f64,
) -> Option<Curve> {
    let (ways, mut track, mut best) = (
        vehicle.ways(ends[0], ends[1], cost_limit_cells),
        Vec::new(),
        None,
    );
    for (least, way) in ways.iter().take(TRIES) {
        if *least < cost_limit_cells {
            trace(way, ends, vehicle.spacing, &mut track);
            let cost = vehicle.cost_between(&track, gears, cost_limit_cells);
            if cost < cost_limit_cells
                && vehicle.checker.obeys_one_way(&track, 1.0)
                && vehicle.checker.is_clear(&track)
            {
                cost_limit_cells = cost;
                best = Some(Curve {
                    track: std::mem::take(&mut track),
                    cost,
                    is_unbeatable: cost <= 1.02 * ways[0].0,
                });
            }
        }
    }
    best
}

/// The poses of the cheapest clear curve between two, if one costs under `cost_limit_cells`.
pub(crate) fn cheapest_way(
    vehicle: &Vehicle,
    ends: [&GridPose; 2],
    cost_limit_cells: f64,
) -> Option<Vec<GridPose>> {
    connect(vehicle, ends, [None; 2], cost_limit_cells).map(|curve| curve.track)
}

/// The ends stay, except that with `any_heading` the last pose may turn.
pub(crate) fn shortcut(vehicle: &Vehicle, track: &mut Vec<GridPose>, any_heading: bool) {
    let steps = track
        .windows(2)
        .map(|w| vehicle.step_cost(&w[0], &w[1]))
        .collect();
    let mut draft = Draft {
        vehicle,
        track,
        steps,
        any_heading,
    };
    for _ in 0..MAX_ROUNDS {
        let (before, mut span) = (draft.cost(), draft.steps.len().min(LONGEST));
        while span >= 8 {
            draft.sweep(span);
            span = span * 3 / 5;
        }
        if draft.cost() > before * (1.0 - GOOD_GAIN) {
            break;
        }
    }
    draft.sweep(draft.steps.len().min(40));
}

struct Draft<'a> {
    vehicle: &'a Vehicle<'a>,
    track: &'a mut Vec<GridPose>,
    /// The cost and the gear of each.
    steps: Vec<(f64, Gear)>,
    any_heading: bool,
}

impl Draft<'_> {
    fn cost(&self) -> f64 {
        self.steps.iter().map(|(cost, _)| cost).sum()
    }

    /// Stretches overlap, so that the joint of two lies inside a third.
    fn sweep(&mut self, span: usize) {
        for first in (0..).step_by(span / 3 + 1) {
            let last = (first + span).min(self.steps.len());
            if first >= last {
                break;
            }
            let is_end = last == self.steps.len();
            self.improve(first, last);
            if is_end {
                break;
            }
        }
    }

    fn improve(&mut self, first: usize, last: usize) {
        let (vehicle, from) = (self.vehicle, self.track[first]);
        let gears = [first.checked_sub(1), Some(last)].map(|step| Some(self.steps.get(step?)?.1));
        let add = |(cost, gear), &(step, next)| {
            (cost + step + vehicle.cost_of_change(gear, next), Some(next))
        };
        let (cost, gear) = self.steps[first..last].iter().fold((0.0, gears[0]), add);
        let mut cost_limit_cells =
            cost + gears[1].map_or(0.0, |next| vehicle.cost_of_change(gear, next)) - WORTH;

        let mut ends = vec![self.track[last]];
        if self.any_heading && last == self.steps.len() {
            ends.extend(vehicle.arrivals(&from, ends[0].at));
        }
        let mut best = None;
        for to in &ends {
            if let Some(curve) = connect(vehicle, [&from, to], gears, cost_limit_cells) {
                (cost_limit_cells, best) = (curve.cost, Some(curve.track));
            }
        }
        if let Some(better) = best {
            self.steps.splice(
                first..last,
                better.windows(2).map(|w| vehicle.step_cost(&w[0], &w[1])),
            );
            self.track.splice(first..=last, better);
        }
    }
}
