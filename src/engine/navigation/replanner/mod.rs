//! Chooses between the path that the robot already has and a new one.
//!
//! A `Replanner` remembers what earlier searches for one goal found. The active goal and Nav2's
//! actions both use it. It runs inside a plan job.

mod failure_cache;
mod history;
mod obstacle_wait;
mod route_change;
mod stale_mark_recovery;

use std::sync::Arc;
use std::time::Duration;

use self::failure_cache::FailureCache;
pub(crate) use self::history::History;
use self::obstacle_wait::wait_time;
use self::stale_mark_recovery::StaleMarkRecovery;
use crate::costmap::{CostsVersion, Zones};
use crate::engine::snapshot::{Revision, Snapshot};
use crate::engine::time::{Moment, Now};
use crate::params::{NavigationSettings, Params, PlannerConfig};
use crate::planner::{
    Blocker, Candidates, Explanation, GearChange, Goal, KeptPath, Plan, PlanError, Problem, Replan,
    Request, ReuseError, Workspace,
};

/// After sensor marks have changed the path, a cheaper path does not replace it for this long.
const HYSTERESIS_TIME: Duration = Duration::from_secs(4);
/// A search for a better path that ran out of time or was cancelled is repeated after this long.
const RETRY_TIME: Duration = Duration::from_secs(5);
/// A detour that adds more than this takes longer than waiting for a person to pass.
const LONG_DETOUR_M: f64 = 2.0;
/// A robot that is already within its goal's tolerances has use only for a very short path, so its
/// search gives up after this many seconds.
const MAX_SEARCH_AT_GOAL_S: f64 = 0.1;

#[derive(Default)]
pub(crate) struct Replanner {
    kept_path: Option<KeptPath>,
    /// When the kept path was found.
    kept_since: Moment,
    /// How long the search took that found the kept path. `PlanJob::run` fills this in.
    pub planning_time: Option<Duration>,
    /// When the robot made the last change of gear that the planner was told of.
    reported_gear_change: Option<Moment>,
    /// What the last search was made with. `None` before the first search.
    last_inputs: Option<SearchInputs>,
    /// The triggers at the last search for a better path.
    last_triggers: ReplanTriggers,
    /// When that search began, if it was stopped before it could tell whether there is such a path.
    stopped_search: Option<Moment>,
    /// When the path was last replaced although the map had not changed.
    last_detour: Option<Moment>,
    /// `None` unless the robot is waiting for an obstacle to leave its path.
    wait: Option<Wait>,
    /// The log line for the last change of route, until it is taken.
    pub route_change: Option<String>,
    failures: FailureCache,
    recovery: StaleMarkRecovery,
    /// Whether the last search ran out of time.
    has_timed_out: bool,
}

/// If any of this changes, a better path than the kept one may exist.
#[derive(Clone, Copy, Default, PartialEq)]
struct ReplanTriggers {
    costs_revision: Revision,
    map_keeps_changing: bool,
}

#[derive(Clone, Copy)]
struct Wait {
    since: Moment,
    duration: Duration,
}

/// The inputs of a search that decide whether its results still hold later.
struct SearchInputs {
    params: Arc<Params>,
    config: PlannerConfig,
    static_costs: CostsVersion,
    zones: Zones,
}

/// What a search is given besides its start and its goal.
pub(crate) struct ReplanContext {
    pub snapshot: Snapshot,
    pub now: Now,
    /// The waypoints. A path through waypoints is never kept.
    pub via: Vec<Goal>,
    /// True while the robot is driving. A failure must then stop it at once, so looking for the
    /// blocker is left to the next search.
    pub is_driving: bool,
    /// True if the robot has reached the active goal unless a very short path leads nearer to it.
    pub may_stop_here: bool,
    /// True under SLAM. Unknown space may then be a way that has just not been seen yet.
    pub map_keeps_changing: bool,
    /// The robot's last change of gear, and when it got to that place.
    pub last_gear_change: Option<(GearChange, Moment)>,
    /// The planner id that an action named. It is `None` for the active goal.
    pub planner_id: Option<String>,
}

impl ReplanContext {
    /// Whether the robot can be told to stop and wait without that failing its goal.
    ///
    /// An action can only succeed or fail, and after a failure Nav2 clears the costmap. So waiting
    /// for an obstacle to leave is left to Nav2's controller.
    pub fn may_wait(&self) -> bool {
        self.planner_id.is_none()
    }

    pub fn config(&self) -> &PlannerConfig {
        self.snapshot.config(self.planner_id.as_deref())
    }
}

/// What the robot should do.
pub(crate) enum Decision {
    Drive(Plan),
    /// Stop for a moment, because the obstacle on the path may move away.
    Wait,
    Fail {
        /// The number of the leg that failed, counted from 0. Without waypoints it is 0.
        leg: usize,
        explanation: Explanation,
    },
}

impl Decision {
    pub const WAIT_MESSAGE: &str =
        "the route is blocked and the way round is long, so the robot waits a moment";

    /// What was in the way, if the search failed and that was found.
    pub fn blocker(&self) -> Option<Blocker> {
        match self {
            Self::Fail { explanation, .. } => explanation.blocker.clone(),
            Self::Drive(_) | Self::Wait => None,
        }
    }
}

impl Replanner {
    /// A replanner that remembers nothing but this path, for the replay of an incident.
    pub fn with_kept_path(kept_path: Option<KeptPath>) -> Self {
        Self {
            kept_path,
            ..Self::default()
        }
    }

    pub fn kept_path(&self) -> Option<&KeptPath> {
        self.kept_path.as_ref()
    }

    /// Whether the last decision rests on the failure of an earlier search, which was not repeated.
    pub fn has_reused_failure(&self) -> bool {
        self.failures.was_used
    }

    /// Drops what is outdated, and returns the argument for the next call of `decide`.
    pub fn begin_search(&mut self, context: &ReplanContext) -> History {
        let now = context.now;
        let is_same_map = self.drop_outdated_results(&context.snapshot, context.config());
        self.failures.was_used = false;
        let is_in_hysteresis = self
            .last_detour
            .is_some_and(|detour| now.since(detour) < HYSTERESIS_TIME);
        let wait = self.wait.take();
        History {
            kept_path_age: now.since(self.kept_since),
            gear_change: self.take_new_gear_change(context),
            wants_better_path: !is_in_hysteresis && self.take_new_triggers(context),
            is_in_hysteresis,
            wait_left: wait.map(|wait| wait.duration.saturating_sub(now.since(wait.since))),
            is_same_map,
        }
    }

    pub fn decide(
        &mut self,
        workspace: &mut Workspace,
        problem: &Problem,
        context: &ReplanContext,
        history: History,
    ) -> Decision {
        let mut config = problem.config.clone();
        config.search.prefer_mapped_routes &= !context.map_keeps_changing;
        let max_seconds = &mut config.search.max_planning_time;
        if context.may_stop_here && (*max_seconds == 0.0 || *max_seconds > MAX_SEARCH_AT_GOAL_S) {
            *max_seconds = MAX_SEARCH_AT_GOAL_S;
        }
        let problem = &Problem {
            config: &config,
            request: Request {
                arrival: Some(context.snapshot.params.navigation()),
                ..problem.request
            },
            ..*problem
        };
        if context.via.is_empty() {
            let candidates = self.find_candidates(workspace, problem, context, history);
            return self.choose(candidates, problem, context, history);
        }
        match workspace.plan_through(problem, &context.via) {
            Ok(plan) => Decision::Drive(plan),
            Err((leg, failure)) => Decision::Fail {
                leg,
                explanation: self.failures.explain(&failure, problem, context),
            },
        }
    }

    /// Tells the recovery from stale marks what was decided. If obstacles leave no path, this
    /// returns an age in seconds: the marks that no sensor has seen for that long should be
    /// forgotten.
    pub fn update_recovery(&mut self, decision: &Decision, context: &ReplanContext) -> Option<f64> {
        let snapshot = &context.snapshot;
        let had_timed_out = std::mem::take(&mut self.has_timed_out);
        match decision {
            Decision::Drive(plan) => {
                self.recovery
                    .handle_path(plan.length, snapshot, context.now);
                None
            }
            Decision::Wait => None,
            Decision::Fail { explanation, .. } => match explanation.error {
                PlanError::NoValidPath(_)
                | PlanError::GoalOccupied(_)
                | PlanError::StartOccupied(_) => {
                    self.recovery.handle_no_path(snapshot, context.now)
                }
                // A search for a way that marks have shut may run out of time before it can tell.
                // A single timeout may only mean that the computer was busy.
                PlanError::Timeout(_) => {
                    self.has_timed_out = true;
                    if had_timed_out {
                        self.recovery.handle_no_path(snapshot, context.now)
                    } else {
                        None
                    }
                }
                _ => None,
            },
        }
    }

    /// Resets the recovery back-off. The current path is kept.
    pub fn reset_recovery(&mut self) {
        self.recovery = StaleMarkRecovery::default();
    }

    /// Drops the kept path and the cached failures if new settings or zones have outdated them.
    /// Returns true if the costs without sensor marks are the same as in the last search.
    fn drop_outdated_results(&mut self, snapshot: &Snapshot, config: &PlannerConfig) -> bool {
        let new = SearchInputs {
            params: snapshot.params.clone(),
            config: config.clone(),
            static_costs: snapshot.costmap.static_version(),
            zones: snapshot.costmap.zones().clone(),
        };
        let mut is_same_map = false;
        if let Some(old) = &self.last_inputs {
            let diff = old.params.diff(&new.params);
            let has_new_config = old.config != new.config;
            let has_new_zones = !Arc::ptr_eq(&old.zones, &new.zones);
            if has_new_config || diff.invalidates_kept_path() {
                self.kept_path = None;
            }
            if has_new_config || has_new_zones || diff.invalidates_failure() {
                self.failures = FailureCache::default();
            }
            is_same_map = old.static_costs == new.static_costs;
        }
        self.last_inputs = Some(new);
        is_same_map
    }

    /// Asks the planner for what is left of the kept path, and for a new path.
    fn find_candidates(
        &mut self,
        workspace: &mut Workspace,
        problem: &Problem,
        context: &ReplanContext,
        history: History,
    ) -> Candidates {
        let replan = Replan {
            gear_change: history.gear_change,
            kept_path_age: history.kept_path_age,
            is_for_active_goal: context.planner_id.is_none(),
            kept_path: &mut self.kept_path,
            settings: context.snapshot.params.navigation(),
            wants_better_path: history.wants_better_path,
            search: &mut |workspace| {
                let result = self.failures.search(workspace, problem, context);
                let error = result.as_ref().err().map(|explanation| &explanation.error);
                let was_stopped =
                    matches!(error, Some(PlanError::Timeout(_) | PlanError::Cancelled));
                self.stopped_search = was_stopped.then_some(context.now.moment());
                result
            },
        };
        problem.backend().replan(workspace, problem, replan)
    }

    /// Whether a search for a better path is due, because a trigger has changed since the last one
    /// or because that one was stopped.
    fn take_new_triggers(&mut self, context: &ReplanContext) -> bool {
        let triggers = ReplanTriggers {
            costs_revision: context.snapshot.costs_revision,
            map_keeps_changing: context.map_keeps_changing,
        };
        let is_retry_due = self
            .stopped_search
            .take_if(|&mut began| context.now.since(began) >= RETRY_TIME)
            .is_some();
        let last_triggers = std::mem::replace(&mut self.last_triggers, triggers);
        is_retry_due || last_triggers != triggers
    }

    /// The change of gear that the robot has made on the kept path since the last search.
    fn take_new_gear_change(&mut self, context: &ReplanContext) -> Option<GearChange> {
        let (change, made_at) = context.last_gear_change?;
        let is_new = self.reported_gear_change.replace(made_at) != Some(made_at);
        let is_on_kept_path = context.now.since(made_at) < context.now.since(self.kept_since);
        (is_new && is_on_kept_path).then_some(change)
    }

    fn choose(
        &mut self,
        candidates: Candidates,
        problem: &Problem,
        context: &ReplanContext,
        history: History,
    ) -> Decision {
        let now = context.now;
        let settings = context.snapshot.params.navigation();
        let new = match candidates {
            Candidates::Neither(explanation) => {
                return Decision::Fail {
                    leg: 0,
                    explanation,
                };
            }
            Candidates::OnlyKept(kept) => return Decision::Drive(kept),
            Candidates::Both { new, kept } => {
                if history.is_in_hysteresis || !is_better(&new, &kept, problem, settings) {
                    return Decision::Drive(kept);
                }
                self.route_change = route_change::for_better_path(&kept, &new);
                new
            }
            Candidates::OnlyNew { new, reuse_error } => {
                if let Some(ReuseError::Blocked {
                    remaining_length_m,
                    at,
                }) = reuse_error
                {
                    let robot = problem.request.start;
                    let bearing = (at.y - robot.y).atan2(at.x - robot.x);
                    let wait_left = history.wait_left.unwrap_or_else(|| wait_time(bearing));
                    // If the map is the same, sensor marks block the path, and they may be a person.
                    let should_wait = context.may_wait()
                        && history.is_same_map
                        && new.length > remaining_length_m + LONG_DETOUR_M
                        && !wait_left.is_zero();
                    if should_wait {
                        self.wait = Some(Wait {
                            since: now.moment(),
                            duration: wait_left,
                        });
                        return Decision::Wait;
                    }
                    let line =
                        route_change::for_blocked_path(problem, at, remaining_length_m, &new);
                    self.route_change = Some(line);
                }
                new
            }
        };
        let old_path = self.kept_path.replace(KeptPath::new(new.clone(), problem));
        self.kept_since = now.moment();
        self.planning_time = None;
        if old_path.is_some() && history.is_same_map {
            self.last_detour = Some(now.moment());
        }
        Decision::Drive(new)
    }
}

/// Whether `new` ends nearer to the goal than `kept`, or is cheaper by `replan_margin`. If `kept`
/// crosses over 1 m of unknown space, it is also better if it crosses at most 1 m, or over 1 m
/// less.
fn is_better(new: &Plan, kept: &Plan, problem: &Problem, settings: &NavigationSettings) -> bool {
    let nearer_by_m = kept.goal_offset - new.goal_offset;
    if nearer_by_m > settings.xy_goal_tolerance {
        return true;
    }
    // To end exactly at the goal is worth a short detour, however little nearer that is.
    let ends_at_goal = new.goal_offset == 0.0;
    if nearer_by_m > 0.0 && ends_at_goal && new.length <= kept.length + LONG_DETOUR_M {
        return true;
    }
    if problem.config.crosses_much_less_unknown_space(new, kept) {
        return true;
    }
    let margin = settings.replan_margin;
    problem.backend().is_cheaper(problem, new, kept, margin)
}
