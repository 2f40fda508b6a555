//! What is remembered of one goal from search to search, and the choice between the route that the
//! robot has and a fresh one. The active goal and the actions both use it.

use std::sync::Arc;
use std::time::Duration;

use super::no_path_cache::NoPathCache;
use super::stale_mark_recovery::StaleMarkRecovery;
use crate::costmap::{CostsVersion, Zones};
use crate::engine::snapshot::{Revision, Snapshot};
use crate::engine::time::{Moment, Now};
use crate::params::{NavigationSettings, Params, PlannerConfig};
use crate::planner::{Blocker, Goal, Lost, Manoeuvre, Plan, PlanError, Planner, Problem, Route};

/// A route that marks have caused is not given up for a cheaper one sooner than this.
const HYSTERESIS_TIME: Duration = Duration::from_secs(4);
/// A person who crosses the route is gone after this long.
const PASSING_TIME: Duration = Duration::from_secs(2);
/// A way round that adds more metres than this takes longer than waiting for them.
const LONG_WAY_ROUND: f64 = 2.0;
/// A blocked start or goal is tried often, and its blocker is looked for again only after this long.
const EXPLANATION_LASTS: Duration = Duration::from_secs(2);
/// Two searches over poses for the same way may differ in cost by this many metres.
const SEARCH_NOISE: f64 = 1.0;

/// A fresh plan, and the kept route if there is one.
type Choices = (Result<Plan, PlanError>, Option<Result<Plan, Lost>>);

#[derive(Default)]
pub(crate) struct Replanner {
    /// A round robot has the one, and any other robot the other.
    route: Option<Route>,
    manoeuvre: Option<Manoeuvre>,
    /// The costs on which a better manoeuvre was last looked for.
    challenged: Revision,
    /// The settings and the static costs of the last search.
    made_with: Option<(Arc<Params>, PlannerConfig, CostsVersion)>,
    /// When the route last changed, with no change of the map.
    diverted: Option<Moment>,
    blocked_since: Option<Moment>,
    zones: Zones,
    sealed: Option<NoPathCache>,
    explained: Option<Explained>,
    looks: StaleMarkRecovery,
}

/// The last failure that was looked into.
struct Explained {
    plain: PlanError,
    error: PlanError,
    blocker: Option<Blocker>,
    at: Moment,
}

/// The circumstances of one search.
pub(crate) struct ReplanContext {
    pub snapshot: Snapshot,
    pub now: Now,
    /// No route is kept through waypoints.
    pub via: Vec<Goal>,
    /// Whether the robot can be stopped without failing its goal.
    pub may_wait: bool,
    /// Whether a failure must stop the robot first, and be looked into by the next search.
    pub is_urgent: bool,
    /// Nothing for the active goal.
    pub planner_id: Option<String>,
}

impl ReplanContext {
    pub fn config(&self) -> &PlannerConfig {
        self.snapshot.config(self.planner_id.as_deref())
    }
}

pub(crate) enum Decision {
    Drive(Plan),
    /// Something has come into the route that may well pass.
    Wait,
    /// The number of the leg that failed, and the cause.
    Fail(usize, PlanError),
}

impl Replanner {
    /// Also returns the age, in seconds unseen, of the marks that should now be forgotten.
    pub fn decide(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        occasion: &ReplanContext,
    ) -> (Decision, Option<f64>) {
        let snapshot = &occasion.snapshot;
        let is_same_map = self.catch_up(snapshot, problem.config);
        let verdict = if occasion.via.is_empty() {
            self.choose(planner, problem, occasion, is_same_map)
        } else {
            let outcome = planner.solve_through(problem, &occasion.via);
            outcome.map_or_else(
                |(leg, error)| Decision::Fail(leg, self.explain(planner, problem, occasion, error)),
                Decision::Drive,
            )
        };
        let mut forget = None;
        match &verdict {
            Decision::Drive(plan) => self.looks.note_path(plan.length, snapshot),
            Decision::Fail(
                _,
                PlanError::NoValidPath(_)
                | PlanError::GoalOccupied(_)
                | PlanError::StartOccupied(_),
            ) => {
                forget = self.looks.note_no_way(snapshot);
            }
            Decision::Wait | Decision::Fail(..) => {}
        }
        (verdict, forget)
    }

    /// What was in the way, if that is the verdict's cause.
    pub fn blocker(&self, verdict: &Decision) -> Option<Blocker> {
        let Explained { error, blocker, .. } = self.explained.as_ref()?;
        blocker
            .clone()
            .filter(|_| matches!(verdict, Decision::Fail(_, given) if given == error))
    }

    fn explain(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        occasion: &ReplanContext,
        plain: PlanError,
    ) -> PlanError {
        let is_known = |known: &&Explained| {
            known.plain == plain
                && !matches!(plain, PlanError::NoValidPath(_))
                && occasion.now.since(known.at) < EXPLANATION_LASTS
        };
        if occasion.is_urgent {
            return plain;
        } else if let Some(known) = self.explained.as_ref().filter(is_known) {
            return known.error.clone();
        }
        let (error, at) = (
            planner.explain(problem, plain.clone()),
            occasion.now.moment(),
        );
        self.explained = Some(Explained {
            plain,
            error: error.clone(),
            blocker: planner.blocker().cloned(),
            at,
        });
        error
    }

    /// A trip that has ended leaves its route, but the next does not inherit its looks.
    pub fn end_trip(&mut self) {
        self.looks = StaleMarkRecovery::default();
    }

    /// Drops what other settings or another map have outdated. True if there was neither.
    fn catch_up(&mut self, snapshot: &Snapshot, config: &PlannerConfig) -> bool {
        let (params, static_version) = (&snapshot.params, snapshot.costmap.static_version());
        let old_zones = std::mem::replace(&mut self.zones, snapshot.costmap.zones().clone());
        let Some((old, old_profile, old_id)) =
            self.made_with
                .replace((params.clone(), config.clone(), static_version))
        else {
            return false;
        };
        if old_profile != *config || old.diff(params).invalidates_kept_path() {
            (self.route, self.manoeuvre) = (None, None);
        }
        if old_profile != *config
            || old.diff(params).invalidates_failure()
            || !Arc::ptr_eq(&old_zones, &self.zones)
        {
            (self.sealed, self.explained) = (None, None);
        }
        old_id == static_version
    }

    /// After a failure, searches again only if a way could have opened.
    fn search(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        occasion: &ReplanContext,
    ) -> Result<Plan, PlanError> {
        let (snapshot, state) = (
            &occasion.snapshot,
            (occasion.snapshot.costs_revision, occasion.now),
        );
        if let Some(sealed) = &mut self.sealed {
            let holds = if problem.config.steering.has_shape() {
                sealed.still_holds(problem, state, occasion.may_wait)
            } else {
                sealed.still_encloses(problem, snapshot.params.navigation().max_path_deviation)
            };
            if holds {
                return Err(sealed.error.clone());
            }
        }
        let outcome = planner
            .solve(problem)
            .map_err(|error| self.explain(planner, problem, occasion, error));
        let no_way = outcome
            .as_ref()
            .err()
            .filter(|error| matches!(error, PlanError::NoValidPath(_)) && !occasion.is_urgent);
        self.sealed = no_way.map(|error| {
            NoPathCache::new(error.clone(), problem, state, planner.effort().expansions)
        });
        outcome
    }

    /// A round robot's search is so quick that it is always made.
    fn round_choices(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        occasion: &ReplanContext,
    ) -> Choices {
        let fresh = self.search(planner, problem, occasion);
        if fresh
            .as_ref()
            .is_err_and(|error| !matches!(error, PlanError::Timeout(_) | PlanError::Cancelled))
        {
            self.route = None;
        }
        let max_deviation = occasion.snapshot.params.navigation().max_path_deviation;
        let kept = self
            .route
            .as_mut()
            .map(|route| route.resume(planner, problem, fresh.as_ref().ok(), max_deviation));
        (fresh, kept)
    }

    /// Any other's route is challenged only when costs have changed, and by a search that soon gives up.
    fn shaped_choices(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        occasion: &ReplanContext,
    ) -> Choices {
        let (snapshot, settings) = (&occasion.snapshot, occasion.snapshot.params.navigation());
        let kept = self
            .manoeuvre
            .as_mut()
            .map(|route| route.resume(planner, problem, settings));
        let fresh = match &kept {
            Some(Ok(kept))
                if self.is_steady(occasion.now) || self.challenged == snapshot.costs_revision =>
            {
                Ok(kept.clone())
            }
            Some(Ok(kept)) if kept.goal_offset == 0.0 => planner.solve_under(
                problem,
                kept.grid_cost * (1.0 - settings.replan_margin) - SEARCH_NOISE,
            ),
            _ => self.search(planner, problem, occasion),
        };
        if !self.is_steady(occasion.now) {
            self.challenged = snapshot.costs_revision;
        }
        if fresh.is_err() && !matches!(kept, Some(Ok(_))) {
            self.manoeuvre = None;
        }
        (fresh, kept)
    }

    fn is_steady(&self, now: Now) -> bool {
        self.diverted
            .is_some_and(|at| now.since(at) < HYSTERESIS_TIME)
    }

    fn choose(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        occasion: &ReplanContext,
        is_same_map: bool,
    ) -> Decision {
        let (now, settings) = (occasion.now, occasion.snapshot.params.navigation());
        let has_shape = problem.config.steering.has_shape();
        let choices = if has_shape {
            self.shaped_choices(planner, problem, occasion)
        } else {
            self.round_choices(planner, problem, occasion)
        };
        let blocked_since = self.blocked_since.take().unwrap_or(now.moment());
        let fresh = match choices {
            (Ok(fresh), Some(Ok(kept)))
                if !self.is_steady(now) && is_better(&fresh, &kept, problem, settings) =>
            {
                fresh
            }
            (_, Some(Ok(kept))) => return Decision::Drive(kept),
            (Ok(fresh), Some(Err(Lost::Blocked(remaining)))) if is_same_map => {
                let is_long_way_round = fresh.length > remaining + LONG_WAY_ROUND;
                if occasion.may_wait && is_long_way_round && now.since(blocked_since) < PASSING_TIME
                {
                    self.blocked_since = Some(blocked_since);
                    return Decision::Wait;
                }
                fresh
            }
            (Ok(fresh), _) => fresh,
            (Err(error), _) => return Decision::Fail(0, error),
        };
        let had_route = if has_shape {
            self.manoeuvre.replace(Manoeuvre::new(&fresh)).is_some()
        } else {
            self.route.replace(Route(fresh.clone())).is_some()
        };
        if had_route && is_same_map {
            self.diverted = Some(now.moment());
        }
        Decision::Drive(fresh)
    }
}

/// Whether `fresh` is cheaper than `kept` by the margin, or ends at a nearer place.
fn is_better(fresh: &Plan, kept: &Plan, problem: &Problem, settings: &NavigationSettings) -> bool {
    let (geometry, line_costs) = (problem.costmap.geometry(), problem.line_costs());
    let has_shape = problem.config.steering.has_shape();
    let cost = |plan: &Plan| {
        if has_shape {
            plan.grid_cost
        } else {
            line_costs.path_cost(&plan.grid_points(geometry)[plan.escape_len..])
        }
    };
    let nearer_by = kept.goal_offset - fresh.goal_offset;
    let is_the_goal = fresh.goal_offset == 0.0 && fresh.length <= kept.length + LONG_WAY_ROUND;
    nearer_by > settings.xy_goal_tolerance
        || nearer_by > 0.0 && is_the_goal
        || cost(fresh) + if has_shape { SEARCH_NOISE } else { 0.0 }
            < cost(kept) * (1.0 - settings.replan_margin)
}
