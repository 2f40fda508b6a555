//! Watches the path that the robot was last sent, whichever goal that was for.

use super::backlog::GRACE;
use super::situation::Situation;
use super::time::Moment;
use super::world::{Change, Revision};
use crate::costmap::{Marking, is_wall};
use crate::grid::{Cell, Geometry, OccupancyMap, Point, Pose, Rect};
use crate::path::blocked_poses;
use crate::planner::Plan;

pub(super) struct Guard {
    pub plan: Plan,
    points: Vec<Point>,
    /// The index of the pose nearest the robot.
    progress: usize,
    checked: Revision,
    last_blocked: Option<usize>,
    /// Since when the engine has had what makes the path unfit to drive.
    unfit_since: Option<Moment>,
}

impl Guard {
    /// `plan` is free in the costs of that revision.
    pub fn new(plan: Plan, checked: Revision) -> Self {
        Self { points: plan.points(), plan, progress: 0, checked, last_blocked: None, unfit_since: None }
    }

    /// Looks at the newest costs, and at the robot if its pose is known.
    pub fn look(&mut self, situation: &Situation, robot: Option<Pose>) {
        let mut has_strayed = false;
        if let Some(robot) = robot {
            let deviation;
            (self.progress, deviation) = self.plan.nearest_pose(robot.position());
            has_strayed = deviation > situation.params.pursuit.max_path_deviation;
        }
        if let Some(snapshot) = situation.snapshot.as_ref().filter(|new| new.revision > self.checked) {
            self.last_blocked = blocked_poses(&snapshot.costmap, &snapshot.params, &self.points).pop();
            self.checked = snapshot.revision;
        }
        let since = if self.is_blocked() { situation.news_arrived } else { situation.now.moment() };
        self.unfit_since = (self.is_blocked() || has_strayed).then(|| self.unfit_since.unwrap_or(since));
    }

    pub fn is_blocked(&self) -> bool {
        self.last_blocked.is_some_and(|blocked| blocked >= self.progress)
    }

    pub fn needs_replacing(&self) -> bool {
        self.unfit_since.is_some()
    }

    /// Why the robot must stop now, if it must.
    pub fn alarm(&self, situation: &Situation) -> Option<&'static str> {
        if self.unfit_since.is_some_and(|since| situation.now.since(since) >= GRACE) {
            Some(if self.is_blocked() { "its path is blocked" } else { "it is too far from its path" })
        } else {
            self.is_in_doubt(situation)
                .then_some("the costmap is behind with a change that may block its path")
        }
    }

    /// Whether a change that is overdue in the costmap could block what is left of the path.
    pub fn is_in_doubt(&self, situation: &Situation) -> bool {
        let (params, ahead) = (&situation.params, &self.points[self.progress.max(self.plan.escape_len)..]);
        let radius = params.body.inscribed_radius();
        situation.backlog.overdue(situation.now).any(|entry| match (&*entry.change, &situation.snapshot) {
            (Change::Reading(placed), Some(snapshot)) => {
                let (seen, geometry) = (placed.observation(), snapshot.costmap.geometry());
                let marking = Marking::new(&seen, &params.sensing, &params.body);
                let hits: rustc_hash::FxHashSet<Cell> =
                    marking.places().filter_map(|at| geometry.cell_at(at)).collect();
                let reach = params.sensing.obstacle_max_range + radius + 2.0 * geometry.resolution();
                let mut in_reach =
                    ahead.iter().filter(|point| point.distance(seen.robot.position()) <= reach + 1.0);
                in_reach.any(|&point| comes_near(geometry, point, radius, |cell| hits.contains(&cell)))
            }
            (Change::Map(map), _) => runs_into(map, ahead, radius, params.costs.lethal_cost_threshold as u8),
            (Change::Clear(..) | Change::Forget(_), _) => false,
            (Change::Settings(new), Some(snapshot)) => {
                new.body != snapshot.params.body
                    || new.costs != snapshot.params.costs
                    || new.profile != snapshot.params.profile
            }
            _ => true,
        })
    }

    /// The end may be near and yet behind a wall.
    pub fn is_finished(&self, robot: Pose, tolerance: f64) -> bool {
        let is_near = |point: Point, share: f64| point.distance(robot.position()) <= share * tolerance;
        is_near(self.plan.end().position(), 1.0)
            && self.points[self.progress..].iter().all(|&at| is_near(at, 1.5))
    }
}

/// A very long path is taken to, since looking at all of it would take longer than the stop may.
fn runs_into(map: &OccupancyMap, path: &[Point], radius: f64, threshold: u8) -> bool {
    const MAX_LOOKS: f64 = 2e6;
    let geometry = map.geometry();
    let is_wall = |cell| is_wall(map.data()[geometry.offset(cell)], threshold);
    path.len() as f64 * (2.0 * radius / geometry.resolution() + 1.0).powi(2) > MAX_LOOKS
        || path.iter().any(|&point| comes_near(geometry, point, radius, is_wall))
}

/// Whether inflation would block the cell of a point, or that is off the map.
fn comes_near(geometry: &Geometry, point: Point, radius: f64, is_obstacle: impl Fn(Cell) -> bool) -> bool {
    let (Some(own), reach) = (geometry.cell_at(point), radius / geometry.resolution()) else { return true };
    let mut around = Rect::of(own).grown(reach as usize, geometry.bounds()).cells();
    around.any(|cell| cell.squared_distance(own) as f64 <= reach * reach && is_obstacle(cell))
}
