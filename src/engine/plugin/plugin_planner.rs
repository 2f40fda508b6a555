//! `PluginPlanner`: answers the requests of Nav2's planner server, on Nav2's own costmap.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::footprint::Nav2Footprint;
use super::robot_tracker::RobotTracker;
use crate::block_astar::Stopwatch;
use crate::config::{Level, PluginSettings};
use crate::costmap::{CostmapView, CostsCopy, Nav2Costmap};
use crate::engine::inputs::stamped_pose::StampedPose;
use crate::engine::inputs::tf_buffer::FrameError;
use crate::engine::jobs::{Job, JobKind, JobResult, ResultKind};
use crate::engine::landmark_scheduler::LandmarkScheduler;
use crate::engine::navigation::action_result::{ActionError, ActionResult, ErrorCode};
use crate::engine::navigation::kept_replanners::KeptReplanners;
use crate::engine::navigation::map_activity::MapActivity;
use crate::engine::navigation::replanner::{Decision, ReplanContext};
use crate::engine::plan_job::PlanJob;
use crate::engine::snapshot::{DEFAULT_PLANNER_ID, Revision, Snapshot};
use crate::engine::status::diagnostics::Diagnostics;
use crate::engine::status::readiness::NotReady;
use crate::engine::time::Now;
use crate::grid::MapError;
use crate::params::{ParamError, Params};
use crate::planner::{Goal, Workspace};

/// One call of Nav2's `createPlan`. All poses are in the costmap's global frame.
pub struct PluginRequest {
    /// Where the path begins.
    pub start: StampedPose,
    /// The poses that the path passes through on its way. Nav2 has them from Lyrical on.
    pub viapoints: Vec<StampedPose>,
    /// Where the path ends.
    pub goal: StampedPose,
    /// The robot's size.
    pub footprint: Nav2Footprint,
    /// What is known of the robot's motion.
    pub robot: RobotTracker,
    /// Setting this flag stops the search.
    pub cancel: Arc<AtomicBool>,
}

/// For each plan, call `copy_costs` while holding the lock of Nav2's costmap, and then `plan`
/// without it. Call `poll_job` from time to time, run its job on another thread, and pass the
/// result to `handle_job_result`. No plan waits for a job.
pub struct PluginPlanner {
    settings: PluginSettings,
    /// Nav2's costs as they were last copied, or why they could not be.
    costs: Result<CostsCopy, MapError>,
    /// The settings together with the robot's size. `None` until a plan has needed them.
    robot_params: Option<RobotParams>,
    costmap: Option<Nav2Costmap>,
    /// The costs of the last plan.
    snapshot: Option<Snapshot>,
    costs_revision: Revision,
    /// `None` while a search owns the workspace.
    workspace: Option<Box<Workspace>>,
    replanners: KeptReplanners,
    landmarks: LandmarkScheduler,
    map_activity: MapActivity,
    diagnostics: Diagnostics,
}

/// Parameters, with the inputs that they were made from.
struct RobotParams {
    params: Arc<Params>,
    footprint: Nav2Footprint,
    is_rolling: bool,
}

impl PluginPlanner {
    /// A planner that has no costs yet.
    pub fn new(settings: PluginSettings) -> Self {
        let mut planner = Self {
            settings: settings.clone(),
            costs: Err(MapError::Size(0, 0)),
            robot_params: None,
            costmap: None,
            snapshot: None,
            costs_revision: Revision::default(),
            workspace: None,
            replanners: KeptReplanners::default(),
            landmarks: LandmarkScheduler::default(),
            map_activity: MapActivity::default(),
            diagnostics: Diagnostics::default(),
        };
        planner.set_settings(settings);
        planner
    }

    /// The settings that are in force.
    pub fn settings(&self) -> &PluginSettings {
        &self.settings
    }

    /// The next plan uses these settings.
    pub fn set_settings(&mut self, mut settings: PluginSettings) {
        self.diagnostics.log_lines.append(&mut settings.notes);
        self.settings = settings;
        self.robot_params = None;
    }

    /// Copies the costs that have changed since the last call. If the costmap is empty or too
    /// large, the next plan says so.
    pub fn copy_costs(&mut self, view: &CostmapView) {
        let earlier = std::mem::replace(&mut self.costs, Err(MapError::Size(0, 0)));
        let allow_unknown = self.settings.params.planner().travel.allow_unknown;
        self.costs = CostsCopy::updated(earlier.ok(), view, allow_unknown);
    }

    /// Plans on the costs that were last copied. `elapsed` must return how long this call has been
    /// running.
    ///
    /// # Errors
    /// The cause, with the code that selects Nav2's exception.
    pub fn plan(&mut self, request: &PluginRequest, now: Now, elapsed: Stopwatch) -> ActionResult {
        let mut snapshot = self.updated_snapshot(&request.footprint)?;
        self.map_activity.update(&snapshot, now);
        self.landmarks
            .attach_tables(&mut snapshot, &mut self.diagnostics);
        self.snapshot = Some(snapshot.clone());

        let start = goal_at(&request.start)?.pose();
        let goal = goal_at(&request.goal)?;
        let via = request.viapoints.iter().map(goal_at);
        let context = ReplanContext {
            via: via.collect::<Result<_, _>>()?,
            snapshot,
            now,
            is_driving: false,
            may_stop_here: false,
            map_keeps_changing: self.map_activity.keeps_changing(now),
            last_gear_change: request.robot.gear_changes.last(),
            planner_id: Some(DEFAULT_PLANNER_ID.into()),
        };
        // A client that only wants to see a path must not disturb the one that the robot is on.
        let starts_at_robot = request.robot.is_at(start.position());
        let mut replanner = Box::default();
        if starts_at_robot {
            let settings = context.snapshot.params.navigation();
            replanner = self.replanners.take(goal.point, settings, now);
        }
        let job = PlanJob {
            workspace: self.workspace.take().unwrap_or_default(),
            replanner,
            context,
            start,
            goal,
            cancel: request.cancel.clone(),
        };

        let result = job.run(elapsed);
        self.workspace = Some(result.job.workspace);
        if starts_at_robot {
            self.replanners.keep(goal.point, result.job.replanner, now);
        }
        self.landmarks.count_search(result.effort);
        if let Some(line) = result.route_change {
            self.diagnostics.log(Level::Info, format!("route: {line}"));
        }
        match result.decision {
            Decision::Drive(plan) => Ok(plan),
            Decision::Fail { leg, explanation } => Err(ActionError::from_plan_error(
                &explanation.error,
                leg,
                goal,
                &result.job.context,
            )),
            Decision::Wait => unreachable!("the search of an action is not allowed to wait"),
        }
    }

    /// Returns the job that builds landmark tables, if new ones are due.
    pub fn poll_job(&mut self, now: Now) -> Option<Job> {
        let snapshot = self.snapshot.as_mut()?;
        let static_costs = || Some(self.costmap.as_ref()?.static_costs());
        let job = self
            .landmarks
            .poll(snapshot, now, static_costs, &mut self.diagnostics)?;
        Some(Job(JobKind::Landmarks(job)))
    }

    /// Takes the result of a job that `poll_job` has returned.
    pub fn handle_job_result(&mut self, result: JobResult) {
        if let ResultKind::Landmarks(result) = result.0 {
            self.landmarks.handle_result(result, &mut self.diagnostics);
        }
        if let Some(snapshot) = &mut self.snapshot {
            self.landmarks
                .attach_tables(snapshot, &mut self.diagnostics);
        }
    }

    /// Makes a job that is running end soon. Its result will be ignored.
    pub fn cancel_job(&mut self) {
        self.landmarks.cancel_job();
    }

    /// Whether the last plan used landmark tables, or the next one on the same costs will.
    pub fn has_landmark_tables(&self) -> bool {
        self.snapshot
            .as_ref()
            .is_some_and(|snapshot| snapshot.landmarks.is_some())
    }

    /// The costs of the last plan.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    /// The lines for the log since the last call.
    pub fn take_log_lines(&mut self) -> Vec<(Level, String)> {
        std::mem::take(&mut self.diagnostics.log_lines)
    }

    /// Brings the costmap up to date with the copied costs, the settings and the footprint.
    fn updated_snapshot(&mut self, footprint: &Nav2Footprint) -> Result<Snapshot, ActionError> {
        // If nothing holds the last costs, they are updated in place.
        self.snapshot = None;
        let costs = self.costs.as_mut().map_err(|error| costmap_error(error))?;

        let is_rolling = costs.is_rolling();
        self.robot_params
            .take_if(|old| old.footprint != *footprint || old.is_rolling != is_rolling);
        let has_new_params = self.robot_params.is_none();
        let params = if let Some(robot_params) = &self.robot_params {
            robot_params.params.clone()
        } else {
            let new = RobotParams::new(&self.settings, footprint, is_rolling)
                .map_err(|error| NotReady::BadSettings(format!("the global costmap's {error}")))?;
            self.robot_params.insert(new).params.clone()
        };

        let (mut costmap, has_changed) = match self.costmap.take() {
            Some(mut costmap) if !has_new_params && costmap.fits(costs) => {
                let has_changed = costmap.update(costs);
                (costmap, has_changed)
            }
            earlier => {
                let PluginSettings { keepout, zones, .. } = &self.settings;
                let new = Nav2Costmap::new(costs, &params, keepout.as_ref(), zones, earlier);
                (new, true)
            }
        };
        self.costs_revision.0 += u64::from(has_changed);
        let snapshot = Snapshot {
            costs_revision: self.costs_revision,
            ..Snapshot::new(costmap.snapshot(), params)
        };
        self.costmap = Some(costmap);
        if has_new_params && let Some(warning) = snapshot.costmap.warning_on_zones() {
            self.diagnostics.log(Level::Warning, warning);
        }
        Ok(snapshot)
    }
}

impl RobotParams {
    fn new(
        settings: &PluginSettings,
        footprint: &Nav2Footprint,
        is_rolling: bool,
    ) -> Result<Self, ParamError> {
        let mut params = settings.params.clone();
        footprint.apply_to(&mut params)?;
        params.assign("rolling_window", is_rolling.into())?;
        // This selects the error codes after which Nav2's behaviour trees run their recoveries.
        params.assign("managed", true.into())?;
        params.check_steering()?;
        Ok(Self {
            params: Arc::new(params),
            footprint: footprint.clone(),
            is_rolling,
        })
    }
}

/// A quaternion of all zeros allows any heading.
fn goal_at(pose: &StampedPose) -> Result<Goal, ActionError> {
    let rotation = pose.rotation().map_err(FrameError::Malformed);
    let has_heading = rotation.map_err(NotReady::from)?.is_some();
    let pose = pose.seen_from_above();
    Ok(Goal {
        point: pose.position(),
        heading: has_heading.then_some(pose.yaw),
    })
}

fn costmap_error(error: &MapError) -> ActionError {
    if matches!(error, MapError::Size(0, _) | MapError::Size(_, 0)) {
        let message = "Nav2's global costmap has no cells; check that it receives a map";
        return ActionError::new(ErrorCode::Timeout, "waiting_for_map", message);
    }
    let message = format!("Nav2's global costmap cannot be planned on: {error}");
    ActionError::new(ErrorCode::Unknown, "bad_settings", message)
}
