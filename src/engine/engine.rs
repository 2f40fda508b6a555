//! The `Engine`: its settings, its clock, the results of its jobs, and `poll`.
//!
//! The handlers for messages and for services are in `message_handlers` and `service_handlers`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::costmap_updater::{CostmapUpdate, GridId, Region};
use super::effects::Effects;
use super::incidents::{Incident, IncidentRecorder};
use super::inputs::costmap_filters::{CostmapFilters, FilterOutput};
use super::inputs::footprint_clearing_updater::FootprintClearingUpdater;
use super::inputs::localisation_jumps::LocalisationJumps;
use super::inputs::map_frames::{MapFrames, StampedGrid};
use super::inputs::observation_buffer::{ObservationBuffer, missing_sensors};
use super::jobs::{Job, JobKind, JobResult, ResultKind};
use super::landmark_scheduler::LandmarkScheduler;
use super::lifecycle::State;
use super::navigation::action::RequestId;
use super::navigation::action_queue::ActionQueue;
use super::navigation::action_result::ActionResult;
use super::navigation::active_goal::ActiveGoal;
use super::plan_job::PlanResult;
use super::snapshot::{Revision, Snapshot};
use super::status::diagnostic_status::DiagnosticStatus;
use super::status::readiness::NotReady;
use super::status::reports;
use super::time::{Moment, Now, is_clock_reset};
use super::update_queue::CostmapResult;
use crate::config::{Level, Settings};
use crate::costmap::{MaskSource, Zones};
use crate::grid::{OccupancyMap, Pose, Rect};
use crate::params::Params;

/// The longest time between two polls while the engine has a goal or is waiting for something.
const BUSY_POLL_PERIOD: Duration = Duration::from_millis(40);
/// The longest time between two polls otherwise.
const IDLE_POLL_PERIOD: Duration = Duration::from_millis(500);

/// Something that the engine asks its caller to do. The outputs of a poll must be done in order.
#[expect(
    clippy::large_enum_variant,
    reason = "an output lives for only one poll"
)]
pub enum Output {
    /// Publish this path for the robot. An empty path stops the robot.
    Path(Vec<Pose>),
    /// Finish a goal of one of Nav2's actions.
    ActionResult(RequestId, ActionResult),
    /// Run this job, and pass its result to `handle_job_result`.
    Run(Job),
    /// The snapshot now includes every update up to this revision. Its costs have changed within
    /// the rectangle, if there is one.
    CostmapUpdated(Revision, Option<Rect>),
    /// Publish the map that was loaded from `map_file`.
    Map(Arc<OccupancyMap>),
    /// Subscribe to the filter mask on this topic.
    SubscribeToMask(String),
    /// Publish this for the costmap filter with this index.
    FilterOutput(usize, FilterOutput),
    /// Write this to a file, and then call `handle_incident_written`.
    SaveIncident(Incident),
    Log(Level, String),
    /// Publish the diagnostics. The keys are the names of the statuses.
    Diagnostics(BTreeMap<String, DiagnosticStatus>),
}

/// Makes all of the planner node's decisions.
///
/// The caller repeats three steps:
///
/// 1. Call `set_time`.
/// 2. Pass in whatever has arrived, with the `handle_*` functions and the other inputs.
/// 3. Call `poll`, and do what its outputs say.
///
/// If nothing arrives, the caller must still repeat them within `poll_timeout`. No call blocks or
/// does slow work, so the engine can stop the robot in time however long a search takes.
pub struct Engine {
    pub(super) context: Context,
    pub(super) effects: Effects,
    /// One buffer for each declared observation source.
    pub(super) sensors: Vec<ObservationBuffer>,
    pub(super) map_frames: MapFrames,
    pub(super) filters: CostmapFilters,
    pub(super) active_goal: ActiveGoal,
    pub(super) actions: ActionQueue,
    pub(super) state: State,
    /// The outputs that inputs have caused since the last poll.
    pub(super) outputs: Vec<Output>,
    /// When localisation last jumped. `None` if it never has.
    pub(super) last_jump: Option<Moment>,
    footprint_clearing_updater: FootprintClearingUpdater,
    landmarks: LandmarkScheduler,
    diagnostics_updated_at: Moment,
    /// The zones of `zones_file`. They are drawn even while there is no map.
    pub(super) zones: Zones,
    pub(super) incidents: IncidentRecorder,
}

impl Engine {
    /// The steady clock must read zero when the engine is created.
    pub fn new(mut settings: Settings) -> Self {
        let params = Arc::new(settings.params.clone());
        let mut context = Context::new(params.clone());
        let mut effects = Effects::new(params.clone());
        // A costmap with no static layer is made from the parameters alone.
        effects.post(CostmapUpdate::Params(params.clone()), &context);

        // `configure` resolves the error of each parameter that is given. These settings must not
        // resolve the errors that they caused themselves.
        let mut errors = std::mem::take(&mut settings.errors);
        errors.extend(settings.node_errors());
        settings
            .given
            .retain(|name| !errors.iter().any(|error| error.is_about(name)));
        context.readiness.config_errors = errors;
        let unsupported = std::mem::take(&mut settings.unsupported);

        let sensors = (0..params.layer_config().sources.len())
            .map(|index| ObservationBuffer::new(index, &context, &mut effects))
            .collect();
        let mut engine = Self {
            context,
            effects,
            sensors,
            map_frames: MapFrames::default(),
            filters: CostmapFilters::new(&params),
            active_goal: ActiveGoal::new(),
            actions: ActionQueue::new(),
            state: State::initial(params.node().managed),
            outputs: Vec::new(),
            last_jump: None,
            footprint_clearing_updater: FootprintClearingUpdater::default(),
            landmarks: LandmarkScheduler::default(),
            diagnostics_updated_at: Moment::default(),
            zones: Zones::default(),
            incidents: IncidentRecorder::default(),
        };
        engine.configure(settings);
        let diagnostics = &mut engine.effects.diagnostics;
        reports::report_start(&engine.context, &unsupported, engine.state, diagnostics);
        engine
    }

    /// Takes new settings. Every later plan is made with them.
    pub fn configure(&mut self, mut settings: Settings) {
        let context = &mut self.context;
        let effects = &mut self.effects;
        effects.diagnostics.log_lines.append(&mut settings.notes);
        context
            .readiness
            .resolve_errors(&settings.given, &mut effects.diagnostics);

        if settings.params != *context.params {
            context.tf_buffer.settings = settings.params.frames().clone();
            context.params = Arc::new(settings.params.clone());
            effects.post_and_commit(CostmapUpdate::Params(context.params.clone()), context);
        }
        if settings.was_given("keepout_file") {
            let update = match settings.keepout.take() {
                Some(mask) => CostmapUpdate::global_grid(GridId::Mask(MaskSource::File), mask),
                None => CostmapUpdate::RemoveMask(MaskSource::File),
            };
            effects.post_and_commit(update, context);
        }
        if settings.was_given("zones_file") {
            self.zones = settings.zones.clone();
            effects.post_and_commit(CostmapUpdate::Zones(settings.zones), context);
        }
        if let Some(map) = settings.map {
            self.outputs.push(Output::Map(map.clone()));
            let map = StampedGrid::new("map_file", "", map);
            self.map_frames
                .receive(GridId::Map(0), map, context, effects);
            effects.updates.commit();
        }
    }

    pub fn set_time(&mut self, now: Now) {
        let before = std::mem::replace(&mut self.context.now, now);
        self.context.tf_buffer.set_time(now.ros);
        if is_clock_reset(before.ros, now.ros) {
            self.log(
                Level::Warning,
                "the clock has gone back: forgetting transforms and scan marks",
            );
            for sensor in &mut self.sensors {
                sensor.handle_clock_reset(before, now);
            }
            self.context.jumps = LocalisationJumps::default();
            self.clear_marks_in(Region::Everywhere);
        }
    }

    /// Takes the result of a job that an `Output::Run` asked for.
    pub fn handle_job_result(&mut self, result: JobResult) {
        match result.0 {
            ResultKind::Costmap(result) => self.handle_costmap_result(result),
            ResultKind::Goal(mut result) => {
                self.handle_any_search(&mut result);
                self.active_goal
                    .handle_result(result, &self.context, &mut self.effects);
            }
            ResultKind::Action(mut result) => {
                self.handle_any_search(&mut result);
                let has_active_goal = self.active_goal.has_goal();
                self.actions.handle_result(
                    result,
                    has_active_goal,
                    &self.context,
                    &mut self.effects,
                );
            }
            ResultKind::Landmarks(result) => {
                self.landmarks
                    .handle_result(result, &mut self.effects.diagnostics);
            }
        }
    }

    /// Does what is common to the searches for the active goal and for actions.
    fn handle_any_search(&mut self, result: &mut PlanResult) {
        let now = self.context.now;
        let tolerance_m = self.context.params.navigation().xy_goal_tolerance;
        self.incidents
            .refresh_known_failures(result.job.goal.point, tolerance_m, now);
        if let Some(record) = result.record.take() {
            self.incidents.record_search(record, now);
        }
        if let Some(line) = result.route_change.take() {
            self.log(Level::Info, format!("route: {line}"));
        }
        self.landmarks.count_search(result.effort);
        if let Some(blocker) = result.blocker_of_start() {
            self.effects.post(
                CostmapUpdate::AcceptSlimObjectsAsOwnParts { blocker },
                &self.context,
            );
        }
    }

    fn handle_costmap_result(&mut self, mut result: CostmapResult) {
        for rejected in result.updater.take_rejected() {
            self.reject_message(&rejected.source, rejected.cause);
        }
        self.context.oldest_update_arrived = self.effects.updates.finish_job(result.updater);
        if let Some(snapshot) = &result.snapshot
            && result.changed_area == Some(snapshot.costmap.geometry().bounds())
        {
            reports::report_new_map(snapshot, result.duration, &mut self.effects.diagnostics);
        }
        self.context.set_snapshot(result.snapshot);
        let applied = self.effects.updates.applied;
        self.outputs
            .push(Output::CostmapUpdated(applied, result.changed_area));
    }

    /// Does everything that is due, and returns what the caller must do now.
    pub fn poll(&mut self) -> Vec<Output> {
        self.poll_inputs();
        let jobs = self.poll_jobs();
        self.update_diagnostics();
        self.take_outputs(jobs)
    }

    /// Passes on the sensor messages and the maps that TF can now place.
    fn poll_inputs(&mut self) {
        while let Some(jump) = self.context.jumps.poll(&self.context.tf_buffer) {
            let text = format!(
                "localisation has jumped from {} to {}, so the marks near the robot move with it, \
                 and the others are removed",
                jump.old_pose.position(),
                jump.new_pose.position()
            );
            self.log(Level::Info, text);
            self.last_jump = Some(self.context.now.moment());
            self.effects
                .post_and_commit(CostmapUpdate::MoveMarksWithRobot(jump), &self.context);
        }
        if let Ok((robot, stamp)) = self.context.tf_buffer.robot_with_stamp() {
            let in_odom = self.context.tf_buffer.robot_in_odom(stamp);
            self.context
                .gear_changes
                .update(robot, in_odom, self.context.now);
            self.incidents.record_robot(robot, self.context.now);
            self.footprint_clearing_updater
                .update(robot, &self.context, &mut self.effects);
        }
        for sensor in &mut self.sensors {
            sensor.poll(&self.context, &mut self.effects);
        }
        let mask_without_transform = self.map_frames.poll(&self.context, &mut self.effects);
        let mut missing_inputs = missing_sensors(&self.sensors, &self.context);
        missing_inputs.extend(self.filters.missing_keepout_mask(&self.context.params));
        missing_inputs.extend(mask_without_transform.map(NotReady::from));
        self.context.readiness.missing_inputs = missing_inputs;
        if self.is_active() {
            for (index, output) in self.filters.poll(&self.context) {
                self.outputs.push(Output::FilterOutput(index, output));
            }
        }
    }

    /// The costmap's job is started last, so that it includes the updates that the others post.
    fn poll_jobs(&mut self) -> Vec<Job> {
        let context = &mut self.context;
        let effects = &mut self.effects;
        let landmarks = context.snapshot.as_mut().and_then(|snapshot| {
            let static_costs = || effects.updates.static_costs();
            self.landmarks.poll(
                snapshot,
                context.now,
                static_costs,
                &mut effects.diagnostics,
            )
        });
        let goal = self.active_goal.poll(context, effects);
        let action = self.actions.poll(context, effects);
        let is_navigating = self.active_goal.has_goal() || self.actions.is_navigating(context.now);
        let costmap = effects.updates.start_job(is_navigating);
        let jobs = [
            landmarks.map(JobKind::Landmarks),
            goal.map(JobKind::Goal),
            action.map(JobKind::Action),
            costmap.map(JobKind::Costmap),
        ];
        jobs.into_iter().flatten().map(Job).collect()
    }

    /// The first update comes after one period. That gives latched topics time to arrive, so that
    /// an ordinary start causes no warning.
    fn update_diagnostics(&mut self) {
        if self.context.now.since(self.diagnostics_updated_at) < IDLE_POLL_PERIOD {
            return;
        }
        self.diagnostics_updated_at = self.context.now.moment();
        let diagnostics = &mut self.effects.diagnostics;
        reports::report_readiness(&self.context, diagnostics);
        self.filters.report(&self.context, diagnostics);
    }

    /// The robot's path comes first, because it may be a stop.
    fn take_outputs(&mut self, jobs: Vec<Job>) -> Vec<Output> {
        self.update_shown_request();
        let now = self.context.now;
        let paths = self.active_goal.paths_to_publish.drain(..);
        let mut outputs: Vec<Output> = paths.map(Output::Path).collect();
        outputs.extend(jobs.into_iter().map(Output::Run));
        outputs.append(&mut self.outputs);
        let diagnostics = &mut self.effects.diagnostics;
        for (level, text) in diagnostics.log_lines.drain(..) {
            self.incidents.record_log_line(level, &text, now);
            outputs.push(Output::Log(level, text));
        }
        for (request_id, result) in self.actions.results_to_send.drain(..) {
            outputs.push(Output::ActionResult(request_id, result));
        }
        if let Some(statuses) = diagnostics.poll_statuses(now) {
            outputs.push(Output::Diagnostics(statuses));
        }
        let folder = &self.context.params.node().incident_dir;
        outputs.extend(self.incidents.poll(folder, now).map(Output::SaveIncident));
        outputs
    }

    /// If no input arrives, the engine must be polled again within this time.
    pub fn poll_timeout(&self) -> Duration {
        let is_busy = self.active_goal.has_goal()
            || self.actions.is_busy()
            || self.effects.diagnostics.has_unpublished_change;
        if is_busy {
            BUSY_POLL_PERIOD
        } else {
            IDLE_POLL_PERIOD
        }
    }

    pub fn params(&self) -> Arc<Params> {
        self.context.params.clone()
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.context.snapshot.as_ref()
    }

    /// When `Output::CostmapUpdated` reaches this revision, every change that the engine has
    /// accepted so far from a service or a parameter is in the costmap.
    pub fn committed_revision(&self) -> Revision {
        self.effects.updates.committed
    }

    /// The robot's pose, and the ROS time at which it was there.
    pub fn robot(&self) -> Option<(Pose, Duration)> {
        self.context.tf_buffer.robot_with_stamp().ok()
    }

    /// The lifecycle state. A node that is not managed is always active.
    pub fn state(&self) -> State {
        self.state
    }

    pub fn is_active(&self) -> bool {
        self.state == State::Active
    }
}
