//! What is remembered of one goal from search to search, and the choice between the route that the
//! robot has and a fresh one. The active goal and the actions both use it.

use std::sync::Arc;
use std::time::Duration;

use super::looks::Looks;
use super::time::{Moment, Now};
use super::world::Snapshot;
use crate::costmap::StaticCostsId;
use crate::grid::Point;
use crate::params::{Params, Profile, PursuitSettings};
use crate::planner::{Lost, Plan, PlanError, Planner, Route, Task};
use crate::search::Enclosure;

/// A route that marks have caused is not given up for a cheaper one sooner than this.
const STEADY_FOR: Duration = Duration::from_secs(4);
/// A person who crosses the route is gone after this long.
const PASSING_TIME: Duration = Duration::from_secs(2);
/// A way round that adds more metres than this takes longer than waiting for them.
const LONG_WAY_ROUND: f64 = 2.0;

#[derive(Default)]
pub(super) struct Course {
    route: Option<Route>,
    /// The settings and the static costs of the last search.
    made_with: Option<(Arc<Params>, Profile, StaticCostsId)>,
    /// When the route last changed, with no change of the map.
    diverted: Option<Moment>,
    blocked_since: Option<Moment>,
    sealed: Option<Sealed>,
    looks: Looks,
}

/// A search found no way, from this place.
struct Sealed {
    from: Point,
    error: PlanError,
    enclosure: Option<Enclosure>,
}

/// The circumstances of one search.
pub(super) struct Occasion {
    pub snapshot: Snapshot,
    pub now: Now,
    /// No route is kept through waypoints.
    pub via: Vec<Point>,
    /// Whether the robot can be stopped without failing its goal.
    pub may_wait: bool,
    /// Nothing for the active goal.
    pub planner_id: Option<String>,
}

impl Occasion {
    pub fn profile(&self) -> &Profile {
        self.snapshot.profile(self.planner_id.as_deref())
    }
}

pub(super) enum Verdict {
    Drive(Plan),
    /// Something has come into the route that may well pass.
    Wait,
    /// The number of the leg that failed, and the cause.
    Fail(usize, PlanError),
}

impl Course {
    /// Also returns the age, in seconds unseen, of the marks that should now be forgotten.
    pub fn decide(
        &mut self,
        planner: &mut Planner,
        task: &Task,
        occasion: &Occasion,
    ) -> (Verdict, Option<f64>) {
        let snapshot = &occasion.snapshot;
        let is_same_map = self.catch_up(snapshot, task.profile);
        let verdict = if occasion.via.is_empty() {
            self.choose(planner, task, occasion, is_same_map)
        } else {
            let outcome = planner.solve_through(task, &occasion.via);
            outcome.map_or_else(|(leg, error)| Verdict::Fail(leg, error), Verdict::Drive)
        };
        let mut forget = None;
        match &verdict {
            Verdict::Drive(plan) => self.looks.note_path(plan.length, snapshot),
            Verdict::Fail(
                _,
                PlanError::NoValidPath(_) | PlanError::GoalOccupied(_) | PlanError::StartOccupied(_),
            ) => {
                forget = self.looks.note_no_way(snapshot);
            }
            Verdict::Wait | Verdict::Fail(..) => {}
        }
        (verdict, forget)
    }

    /// A trip that has ended leaves its route, but the next does not inherit its looks.
    pub fn end_trip(&mut self) {
        self.looks = Looks::default();
    }

    /// Drops what other settings or another map have outdated. True if there was neither.
    fn catch_up(&mut self, snapshot: &Snapshot, profile: &Profile) -> bool {
        let (params, static_id) = (&snapshot.params, snapshot.costmap.static_id());
        let Some((old, old_profile, old_id)) =
            self.made_with.replace((params.clone(), profile.clone(), static_id))
        else {
            return false;
        };
        if old_profile != *profile || old.flat.costs != params.flat.costs {
            self.route = None;
        }
        if old_profile != *profile || old.flat.body != params.flat.body {
            self.sealed = None;
        }
        old_id == static_id
    }

    /// After a failure, searches again only if a way could have opened.
    fn search(
        &mut self,
        planner: &mut Planner,
        task: &Task,
        settings: &PursuitSettings,
    ) -> Result<Plan, PlanError> {
        let (graph, from) = (task.graph(), task.request.start.position());
        if let Some(sealed) = &mut self.sealed
            // The cause names the start.
            && sealed.from.distance(from) <= settings.max_path_deviation
        {
            let (escapes, goal) = task.ends(&graph)?;
            let exits = escapes.iter().filter_map(|escape| escape.last().copied());
            let enclosure = sealed.enclosure.get_or_insert_with(|| Enclosure::new(&graph));
            if enclosure.may_be_open(graph.two_way(), exits, goal, task.limits()) != Ok(true) {
                return Err(sealed.error.clone());
            }
        }
        let outcome = planner.solve(task);
        self.sealed = match &outcome {
            Err(error @ PlanError::NoValidPath(_)) => {
                Some(Sealed { from, error: error.clone(), enclosure: None })
            }
            _ => None,
        };
        outcome
    }

    fn choose(
        &mut self,
        planner: &mut Planner,
        task: &Task,
        occasion: &Occasion,
        is_same_map: bool,
    ) -> Verdict {
        let (now, settings) = (occasion.now, &occasion.snapshot.params.flat.pursuit);
        let fresh = self.search(planner, task, settings);
        if fresh.as_ref().is_err_and(|error| !matches!(error, PlanError::Timeout(_) | PlanError::Cancelled)) {
            self.route = None;
        }
        let kept = (self.route.as_mut())
            .map(|route| route.resume(planner, task, fresh.as_ref().ok(), settings.max_path_deviation));
        let is_steady = self.diverted.is_some_and(|at| now.since(at) < STEADY_FOR);
        let blocked_since = self.blocked_since.take().unwrap_or(now.moment());
        let fresh = match (fresh, kept) {
            (Ok(fresh), Some(Ok(kept))) if !is_steady && is_better(&fresh, &kept, task, settings) => fresh,
            (_, Some(Ok(kept))) => return Verdict::Drive(kept),
            (Ok(fresh), Some(Err(Lost::Blocked(remaining)))) if is_same_map => {
                let is_long_way_round = fresh.length > remaining + LONG_WAY_ROUND;
                if occasion.may_wait && is_long_way_round && now.since(blocked_since) < PASSING_TIME {
                    self.blocked_since = Some(blocked_since);
                    return Verdict::Wait;
                }
                fresh
            }
            (Ok(fresh), _) => fresh,
            (Err(error), _) => return Verdict::Fail(0, error),
        };
        if self.route.replace(Route(fresh.clone())).is_some() && is_same_map {
            self.diverted = Some(now.moment());
        }
        Verdict::Drive(fresh)
    }
}

/// Whether `fresh` is cheaper than `kept` by the margin, or ends at a nearer place.
fn is_better(fresh: &Plan, kept: &Plan, task: &Task, settings: &PursuitSettings) -> bool {
    let (geometry, terrain) = (task.costmap.geometry(), task.terrain());
    let cost = |plan: &Plan| terrain.path_cost(&plan.grid_points(geometry)[plan.escape_len..]);
    let nearer_by = kept.goal_offset - fresh.goal_offset;
    let is_the_goal = fresh.goal_offset == 0.0 && fresh.length <= kept.length + LONG_WAY_ROUND;
    nearer_by > settings.xy_goal_tolerance
        || nearer_by > 0.0 && is_the_goal
        || cost(fresh) < cost(kept) * (1.0 - settings.replan_margin)
}
