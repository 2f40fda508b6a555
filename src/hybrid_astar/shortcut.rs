//! Path smoothing by shortcuts: sections of a path are replaced by cheaper analytic expansions.
//!
//! Every replacement is a collision-free curve that the robot can drive. So the turning radius
//! holds along the whole path, and a cusp remains only where no cheaper curve was found.

use super::analytic_expansion::connect;
use super::grid_pose::GridPose;
use super::motion_model::{DriveState, EvaluatedStep, Vehicle};

/// A replacement must lower the cost by more than this many cells, plus
/// `MIN_SAVING_FRACTION` of the section's cost.
const MIN_SAVING: f64 = 0.02;
/// See `MIN_SAVING`.
const MIN_SAVING_FRACTION: f64 = 0.002;
/// Each round starts with sections of this many steps, or with the whole path if that is shorter.
const MAX_SECTION_STEPS: usize = 256;
/// A round ends when its sections would have fewer steps than this.
const MIN_SECTION_STEPS: usize = 8;
/// The number of steps in the sections of the one pass that follows the last round.
const FINAL_SECTION_STEPS: usize = 40;
/// Another round follows only if a round saves at least this fraction of the path's cost.
const MIN_ROUND_SAVING_FRACTION: f64 = 0.05;
/// No more rounds than this are made, however much each of them saves.
const MAX_ROUNDS: usize = 5;

/// Lowers the cost of `path` by shortcuts. The first and the last pose do not change, except that
/// the last pose may get another heading if `allow_any_final_heading` is true.
pub(crate) fn shortcut(vehicle: &Vehicle, path: &mut Vec<GridPose>, allow_any_final_heading: bool) {
    let steps = evaluate_steps(vehicle, path).collect();
    let mut smoother = CurveSmoother {
        vehicle,
        path,
        steps,
        allow_any_final_heading,
    };
    for _ in 0..MAX_ROUNDS {
        let cost_before = smoother.total_step_cost();
        smoother.run_round();
        if smoother.total_step_cost() > cost_before * (1.0 - MIN_ROUND_SAVING_FRACTION) {
            break;
        }
    }
    smoother.run_pass(smoother.steps.len().min(FINAL_SECTION_STEPS));
}

fn evaluate_steps(vehicle: &Vehicle, path: &[GridPose]) -> impl Iterator<Item = EvaluatedStep> {
    path.windows(2)
        .map(|poses| vehicle.evaluate_step(&poses[0], &poses[1]))
}

/// A path that is being smoothed.
struct CurveSmoother<'a> {
    vehicle: &'a Vehicle<'a>,
    path: &'a mut Vec<GridPose>,
    /// `steps[i]` is the step from `path[i]` to `path[i + 1]`.
    steps: Vec<EvaluatedStep>,
    allow_any_final_heading: bool,
}

impl CurveSmoother<'_> {
    /// The cost of the path, without the changes of state between its steps.
    fn total_step_cost(&self) -> f64 {
        self.steps.iter().map(|step| step.cost).sum()
    }

    /// Makes several passes along the path. The sections of each pass are half as long as before.
    fn run_round(&mut self) {
        let mut section_steps = self.steps.len().min(MAX_SECTION_STEPS);
        while section_steps >= MIN_SECTION_STEPS {
            self.run_pass(section_steps);
            section_steps /= 2;
        }
    }

    /// Tries to replace sections of `section_steps` steps, from the start of the path to its end.
    /// The sections overlap by about half, so that the joint of two lies inside a third.
    fn run_pass(&mut self, section_steps: usize) {
        for first in (0..).step_by(section_steps / 2 + 1) {
            let last = (first + section_steps).min(self.steps.len());
            if first >= last {
                break;
            }
            let is_final_section = last == self.steps.len();
            self.try_to_replace(first, last);
            if is_final_section {
                break;
            }
        }
    }

    /// Replaces the section `path[first..=last]` by a cheaper curve, if one is found.
    fn try_to_replace(&mut self, first: usize, last: usize) {
        let vehicle = self.vehicle;
        let state_before = self.steps[..first].last().map(|step| step.state);
        let state_after = self.steps.get(last).map(|step| step.state);
        let section_cost = self.section_cost(&self.steps[first..last], state_before, state_after);
        let mut cost_limit_cells = section_cost * (1.0 - MIN_SAVING_FRACTION) - MIN_SAVING;

        let from = self.path[first];
        let mut end_poses = vec![self.path[last]];
        if self.allow_any_final_heading && last == self.steps.len() {
            end_poses.extend(vehicle.arrivals(&from, self.path[last].at));
        }
        let states = [state_before, state_after];
        let mut best = None;
        for to in &end_poses {
            if let Some(connection) = connect(vehicle, [&from, to], states, cost_limit_cells) {
                cost_limit_cells = connection.cost;
                best = Some(connection.path);
            }
        }
        if let Some(replacement) = best {
            self.steps
                .splice(first..last, evaluate_steps(vehicle, &replacement));
            self.path.splice(first..=last, replacement);
        }
    }

    /// The cost of `section`, including the changes of state inside it and at both of its ends.
    fn section_cost(
        &self,
        section: &[EvaluatedStep],
        state_before: Option<DriveState>,
        state_after: Option<DriveState>,
    ) -> f64 {
        let mut cost = 0.0;
        let mut state = state_before;
        for step in section {
            cost += step.cost;
            cost += self.vehicle.state_change_cost(state, step.state);
            state = Some(step.state);
        }
        cost + state_after.map_or(0.0, |after| self.vehicle.state_change_cost(state, after))
    }
}
