//! The engine itself: it is told the time, takes what jobs bring back, and says what to do.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::costmap_updater::{CostmapUpdate, GridId};
use super::inputs::costmap_filters::{CostmapFilters, FilterOutput};
use super::inputs::map_frames::MapFrames;
use super::inputs::observation_buffer::ObservationBuffer;
use super::inputs::tf_buffer::FrameError;
use super::jobs::{Job, JobResult, Outcome, Work};
use super::landmark_scheduler::LandmarkScheduler;
use super::lifecycle::State;
use super::navigation::action_error::ActionResult;
use super::navigation::action_queue::{ActionQueue, RequestId};
use super::navigation::active_goal::ActiveGoal;
use super::snapshot::{Revision, Snapshot};
use super::status::diagnostic_status::DiagnosticStatus;
use super::status::diagnostics::Diagnostics;
use super::status::markers::MarkerSet;
use super::status::readiness::{NotReady, Readiness};
use super::time::{Moment, Now};
use super::update_queue::WorldUpdate;
use crate::config::Level;
use crate::config::Settings;
use crate::costmap::MaskSource;
use crate::grid::{OccupancyMap, Pose, Rect};
use crate::planner::Blocker;

/// The longest time between polls while something is being watched or waited for, and otherwise.
const BUSY_TICK: Duration = Duration::from_millis(40);
const IDLE_TICK: Duration = Duration::from_millis(500);
/// A smaller step back of the clock is a correction, and a larger one a reset.
const CLOCK_RESET: Duration = Duration::from_secs(1);

/// What the engine asks to have done, in this order.
pub enum Output {
    /// For the robot. An empty path means stop.
    Path(Vec<Pose>),
    ActionResult(RequestId, ActionResult),
    Run(Job),
    /// The snapshot holds every change up to the revision, and its costs differ in the area.
    CostmapUpdated(Revision, Option<Rect>),
    /// The map of `map_file`, to publish.
    Map(Arc<OccupancyMap>),
    /// A mask topic to subscribe to from now on.
    SubscribeToMask(String),
    /// For the filter of that index to publish.
    FilterOutput(usize, FilterOutput),
    Markers(MarkerSet),
    Log(Level, String),
    Diagnostics(BTreeMap<String, DiagnosticStatus>),
}

/// All that the planner node decides. Call `set_time`, then any inputs, then `poll`.
pub struct Engine {
    pub(crate) context: Context,
    pub(crate) sensors: Vec<ObservationBuffer>,
    pub(crate) grids: MapFrames,
    pub(crate) filters: CostmapFilters,
    pub(crate) pursuit: ActiveGoal,
    pub(crate) requests: ActionQueue,
    pub(crate) state: State,
    landmarks: LandmarkScheduler,
    surveyed: Moment,
    drawn: Option<Blocker>,
    pub(crate) outputs: Vec<Output>,
}

impl Engine {
    /// The steady clock starts at zero now.
    pub fn new(mut settings: Settings) -> Self {
        let mut context = Context::new(settings.params.clone());
        context.health.refusals = std::mem::take(&mut settings.refusals);
        let params = context.params.clone();
        // A costmap with no static layer is made of the settings alone.
        context.post(CostmapUpdate::Params(params.clone()));
        let mut engine = Self {
            sensors: (0..params.layer_config().sources.len())
                .map(|index| ObservationBuffer::new(index, &mut context))
                .collect(),
            grids: MapFrames::default(),
            filters: CostmapFilters::new(&context),
            pursuit: ActiveGoal::default(),
            requests: ActionQueue::new(),
            state: if params.node().managed {
                State::Unconfigured
            } else {
                State::Active
            },
            landmarks: LandmarkScheduler::default(),
            surveyed: Moment::default(),
            drawn: None,
            outputs: Vec::new(),
            context,
        };
        // What was refused is not mended by the settings that it came with.
        let refusals = &engine.context.health.refusals;
        settings.given.retain(|name| {
            refusals
                .iter()
                .all(|refusal| refusal.parameter.as_ref() != Some(name))
        });
        let unsupported = std::mem::take(&mut settings.unsupported);
        engine.configure(settings);
        let Context {
            health, journal, ..
        } = &mut engine.context;
        for refusal in health
            .refusals
            .iter()
            .filter(|refusal| !refusal.bears_on_safety)
        {
            journal.say(
                Level::Error,
                format_args!("{}; starting without it", refusal.cause),
            );
        }
        unsupported
            .iter()
            .for_each(|(level, text)| journal.say(*level, text));
        if let Some(level) = unsupported.iter().map(|(level, _)| *level).max() {
            let texts: Vec<&str> = unsupported.iter().map(|(_, text)| text.as_str()).collect();
            journal.record(
                "support",
                DiagnosticStatus::new(level, "unsupported", texts.join("; ")),
            );
        }
        if params.node().managed {
            journal.announce("lifecycle", DiagnosticStatus::ok(engine.state.label()));
        } else {
            journal.record(
                "goal",
                DiagnosticStatus::new(Level::Info, "idle", "there is no goal"),
            );
        }
        engine
    }

    /// Takes new settings. Every later plan is made with them.
    pub fn configure(
        &mut self,
        Settings {
            params,
            given,
            map,
            keepout,
            zones,
            notes,
            ..
        }: Settings,
    ) {
        let context = &mut self.context;
        context.journal.lines.extend(notes);
        let parts: Vec<_> = context
            .health
            .refusals
            .iter()
            .map(|r| Readiness::part_for(r.parameter.as_deref()))
            .collect();
        context.health.mend(&given);
        for part in parts {
            context.journal.record(part, context.health.report_on(part));
        }
        if let Err(hold) = context.health.settings_allow_planning() {
            context.journal.report(
                "planning",
                DiagnosticStatus::new(Level::Error, hold.status(), &hold),
            );
        }

        if params != *context.params {
            context.frames.settings = params.frames().clone();
            context.params = Arc::new(params);
            context.promise(CostmapUpdate::Params(context.params.clone()));
        }
        if given.iter().any(|name| name == "keepout_file") {
            context.promise(match keepout {
                Some(mask) => CostmapUpdate::global_grid(GridId::Mask(MaskSource::File), mask),
                None => CostmapUpdate::RemoveMask(MaskSource::File),
            });
        }
        if given.iter().any(|name| name == "zones_file") {
            self.outputs
                .push(Output::Markers(MarkerSet::of_zones(&zones)));
            context.promise(CostmapUpdate::Zones(zones));
        }
        if let Some(map) = map {
            self.outputs.push(Output::Map(map.clone()));
            self.grids
                .receive(GridId::Map(0), "map_file", ("", map), context);
            context.updates.promise();
        }
    }

    pub fn set_time(&mut self, now: Now) {
        let context = &mut self.context;
        let before = std::mem::replace(&mut context.now, now);
        context.frames.set_time(now.ros);
        if before.ros > now.ros + CLOCK_RESET {
            context.journal.say(
                Level::Warning,
                "the clock has gone back: forgetting transforms and scan marks",
            );
            self.sensors
                .iter_mut()
                .for_each(|sensor| sensor.restart(now));
            context.promise(CostmapUpdate::clear_all_marks());
        }
    }

    /// Takes back a job that has been run.
    pub fn handle_job_result(&mut self, JobResult(outcome): JobResult) {
        let context = &mut self.context;
        if let Outcome::Goal(searched) | Outcome::Request(searched) = &outcome {
            self.landmarks.count_search(searched.effort);
        }
        match outcome {
            Outcome::CostmapUpdater(update) => self.take_update(update),
            Outcome::Goal(searched) => self.pursuit.finish(searched, context),
            Outcome::Request(searched) => {
                self.requests
                    .finish(searched, !self.pursuit.has_goal(), context)
            }
            Outcome::Landmarks(built) => self.landmarks.handle_result(built, &mut context.journal),
        }
    }

    fn take_update(
        &mut self,
        WorldUpdate {
            mut world,
            snapshot,
            took,
        }: WorldUpdate,
    ) {
        let context = &mut self.context;
        for rejected in world.take_rejected() {
            context.reject_message(&rejected.source, rejected.cause);
        }
        context.news_arrived = context.updates.finish(world);
        let (snapshot, changed) = snapshot.unzip();
        let (changed, geometry) = (
            changed.flatten(),
            snapshot.as_ref().map(|new| *new.costmap.geometry()),
        );
        if let Some(map) = geometry.filter(|map| changed == Some(map.bounds())) {
            let size = format!(
                "{} x {} cells of {} m",
                map.width(),
                map.height(),
                map.resolution() as f32
            );
            context.journal.report(
                "map",
                DiagnosticStatus::ok(size).with_time("inflate_ms", took),
            );
            snapshot
                .iter()
                .for_each(|snapshot| report_zones(snapshot, &mut context.journal));
        }
        context.snapshot = snapshot;
        self.outputs
            .push(Output::CostmapUpdated(context.updates.applied, changed));
    }

    /// Does all that is due, and hands out what follows from it.
    pub fn poll(&mut self) -> Vec<Output> {
        let context = &mut self.context;
        self.sensors
            .iter_mut()
            .for_each(|sensor| sensor.advance(context));
        context.health.late_sensors = self
            .sensors
            .iter()
            .filter_map(|sensor| sensor.lateness(context))
            .collect();
        self.grids.advance(context);
        if self.state == State::Active {
            self.outputs.extend(
                self.filters
                    .advance(context)
                    .into_iter()
                    .map(|(index, signal)| Output::FilterOutput(index, signal)),
            );
        }
        let work = [
            self.landmarks.poll(context).map(Work::Landmarks),
            self.pursuit.advance(context).map(Work::Goal),
            self.requests.advance(context).map(Work::Request),
            context
                .updates
                .next_job(self.pursuit.has_goal() || self.requests.is_pursuing(context.now))
                .map(Work::CostmapUpdater),
        ];
        // Latched inputs arrive before the first survey, and need no warning.
        if context.now.since(self.surveyed) >= IDLE_TICK {
            self.surveyed = context.now.moment();
            survey(context);
            self.filters.survey(context);
        }

        let mut outputs: Vec<Output> = self.pursuit.paths.drain(..).map(Output::Path).collect();
        outputs.extend(
            work.into_iter()
                .flatten()
                .map(|work| Output::Run(Job(work))),
        );
        outputs.append(&mut self.outputs);
        if context.blocker != self.drawn {
            self.drawn.clone_from(&context.blocker);
            outputs.push(Output::Markers(MarkerSet::of_blocker(self.drawn.as_ref())));
        }
        outputs.extend(
            context
                .journal
                .lines
                .drain(..)
                .map(|(level, text)| Output::Log(level, text)),
        );
        outputs.extend(
            self.requests
                .answers
                .drain(..)
                .map(|(request_id, answer)| Output::ActionResult(request_id, answer)),
        );
        outputs.extend(
            context
                .journal
                .take_diagnostics(context.now)
                .map(Output::Diagnostics),
        );
        outputs
    }

    /// With no input, the engine must be polled again within this time.
    pub fn poll_timeout(&self) -> Duration {
        let is_busy =
            self.pursuit.has_goal() || self.requests.any_waiting() || self.context.journal.has_news;
        if is_busy { BUSY_TICK } else { IDLE_TICK }
    }
}

/// Says what the engine is waiting for, goal or no goal.
fn survey(context: &mut Context) {
    let allowed = context
        .health
        .settings_allow_planning()
        .and_then(|()| context.health.inputs_allow_planning());
    match allowed {
        Ok(()) => context.journal.record(
            "planning",
            DiagnosticStatus::ok("the settings and the sensors allow planning"),
        ),
        Err(hold @ NotReady::BadSettings(_)) => context.journal.report(
            "planning",
            DiagnosticStatus::new(Level::Error, hold.status(), &hold),
        ),
        Err(hold) => context.journal.report(
            "planning",
            DiagnosticStatus::new(Level::Warning, hold.status(), &hold),
        ),
    }
    if context.snapshot.is_none() {
        let hold = context.no_map();
        context.journal.report(
            "map",
            DiagnosticStatus::new(Level::Warning, hold.status(), hold),
        );
    }
    let warning = |status, message: &dyn std::fmt::Display| {
        DiagnosticStatus::new(Level::Warning, status, message)
    };
    let report = match context.frames.robot() {
        Ok(_) => DiagnosticStatus::ok("the robot's pose is known"),
        Err(_) if context.now.ros.is_zero() => warning(
            "waiting_for_clock",
            &"waiting for /clock, since use_sim_time is true",
        ),
        Err(stale @ FrameError::Stale { .. }) => warning("stale_pose", &stale),
        Err(missing) => warning(
            "waiting_for_transform",
            &format_args!("waiting for the robot's pose: {missing}"),
        ),
    };
    context.journal.report("robot", report);
}

/// A zone that holds no cell does nothing, and is probably in the wrong place.
fn report_zones(
    Snapshot {
        costmap, params, ..
    }: &Snapshot,
    journal: &mut Diagnostics,
) {
    match costmap
        .warning_on_zones()
        .filter(|_| !params.area().rolling_window)
    {
        Some(warning) => journal.report(
            "zones",
            DiagnosticStatus::new(Level::Warning, "empty_zone", warning),
        ),
        None if params.node().zones_file.is_empty() => journal.forget("zones"),
        None => journal.report(
            "zones",
            DiagnosticStatus::ok(format!("{} in force", costmap.zones().len())),
        ),
    }
}
