//! The engine itself: it is told the time, takes what jobs bring back, and says what to do.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::answer::Answer;
use super::backlog::WorldUpdate;
use super::drawing::Drawing;
use super::filters::{Filters, Signal};
use super::frames::FrameError;
use super::grids::Grids;
use super::health::{Health, Hold};
use super::job::{Done, Job, Outcome, Work};
use super::journal::Journal;
use super::lifecycle::State;
use super::pursuit::Pursuit;
use super::report::{Level, Report};
use super::requests::{Requests, Ticket};
use super::sensor::Sensor;
use super::settings::Settings;
use super::situation::Situation;
use super::tables::Tables;
use super::time::{Moment, Now};
use super::world::{Change, Region, Revision, Slot, Snapshot};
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
    Answer(Ticket, Answer),
    Run(Job),
    /// The snapshot holds every change up to the revision, and its costs differ in the area.
    Updated(Revision, Option<Rect>),
    /// The map of `map_file`, to publish.
    Map(Arc<OccupancyMap>),
    /// A mask topic to subscribe to from now on.
    Listen(String),
    /// For the filter of that index to publish.
    Signal(usize, Signal),
    Draw(Drawing),
    Log(Level, String),
    Diagnostics(BTreeMap<String, Report>),
}

/// All that the planner node decides. Call `set_time`, then any inputs, then `poll`.
pub struct Engine {
    pub(super) situation: Situation,
    pub(super) sensors: Vec<Sensor>,
    pub(super) grids: Grids,
    pub(super) filters: Filters,
    pub(super) pursuit: Pursuit,
    pub(super) requests: Requests,
    pub(super) state: State,
    tables: Tables,
    surveyed: Moment,
    drawn: Option<Blocker>,
    pub(super) outputs: Vec<Output>,
}

impl Engine {
    /// The steady clock starts at zero now.
    pub fn new(mut settings: Settings) -> Self {
        let mut situation = Situation::new(settings.params.clone());
        situation.health.refusals = std::mem::take(&mut settings.refusals);
        let params = situation.params.clone();
        // A costmap with no static layer is made of the settings alone.
        situation.post(Change::Settings(params.clone()));
        let mut engine = Self {
            sensors: (0..params.layout().sources.len())
                .map(|index| Sensor::new(index, &mut situation))
                .collect(),
            grids: Grids::default(),
            filters: Filters::new(&situation),
            pursuit: Pursuit::default(),
            requests: Requests::new(),
            state: if params.flat.node.managed { State::Unconfigured } else { State::Active },
            tables: Tables::default(),
            surveyed: Moment::default(),
            drawn: None,
            outputs: Vec::new(),
            situation,
        };
        // What was refused is not mended by the settings that it came with.
        let refusals = &engine.situation.health.refusals;
        settings.given.retain(|name| refusals.iter().all(|refusal| refusal.parameter.as_ref() != Some(name)));
        let unsupported = std::mem::take(&mut settings.unsupported);
        engine.configure(settings);
        let Situation { health, journal, .. } = &mut engine.situation;
        for refusal in health.refusals.iter().filter(|refusal| !refusal.bears_on_safety) {
            journal.say(Level::Error, format_args!("{}; starting without it", refusal.cause));
        }
        unsupported.iter().for_each(|(level, text)| journal.say(*level, text));
        if let Some(level) = unsupported.iter().map(|(level, _)| *level).max() {
            let texts: Vec<&str> = unsupported.iter().map(|(_, text)| text.as_str()).collect();
            journal.record("support", Report::new(level, "unsupported", texts.join("; ")));
        }
        if params.flat.node.managed {
            journal.announce("lifecycle", Report::ok(engine.state.label()));
        } else {
            journal.record("goal", Report::new(Level::Info, "idle", "there is no goal"));
        }
        engine
    }

    /// Takes new settings. Every later plan is made with them.
    pub fn configure(&mut self, Settings { params, given, map, keepout, zones, notes, .. }: Settings) {
        let situation = &mut self.situation;
        situation.journal.lines.extend(notes);
        let parts: Vec<_> =
            situation.health.refusals.iter().map(|r| Health::part_for(r.parameter.as_deref())).collect();
        situation.health.mend(&given);
        for part in parts {
            situation.journal.record(part, situation.health.report_on(part));
        }
        if let Err(hold) = situation.health.settings_allow_planning() {
            situation.journal.report("planning", Report::new(Level::Error, hold.status(), &hold));
        }

        if params != *situation.params {
            situation.frames.settings = params.flat.frames.clone();
            situation.params = Arc::new(params);
            situation.promise(Change::Settings(situation.params.clone()));
        }
        if given.iter().any(|name| name == "keepout_file") {
            situation.promise(Change::Grid(Slot::KeepoutFile, keepout.map(Arc::new), Pose::default()));
        }
        if given.iter().any(|name| name == "zones_file") {
            self.outputs.push(Output::Draw(Drawing::of_zones(&zones)));
            situation.promise(Change::Zones(zones));
        }
        if let Some(map) = map.map(Arc::new) {
            self.outputs.push(Output::Map(map.clone()));
            self.grids.receive(Slot::Map(0), "map_file", ("", map), situation);
            situation.backlog.promise();
        }
    }

    pub fn set_time(&mut self, now: Now) {
        let situation = &mut self.situation;
        let before = std::mem::replace(&mut situation.now, now);
        situation.frames.set_time(now.ros);
        if before.ros > now.ros + CLOCK_RESET {
            situation
                .journal
                .say(Level::Warning, "the clock has gone back: forgetting transforms and scan marks");
            self.sensors.iter_mut().for_each(|sensor| sensor.restart(now));
            situation.promise(Change::Clear(Region::Everywhere, Vec::new()));
        }
    }

    /// Takes back a job that has been run.
    pub fn finish(&mut self, Done(outcome): Done) {
        let situation = &mut self.situation;
        if let Outcome::Goal(searched) | Outcome::Request(searched) = &outcome {
            self.tables.note_search(searched.search.planner.effort());
        }
        match outcome {
            Outcome::World(update) => self.take_update(update),
            Outcome::Goal(searched) => self.pursuit.finish(searched, situation),
            Outcome::Request(searched) => self.requests.finish(searched, !self.pursuit.has_goal(), situation),
            Outcome::Tables(built) => self.tables.finish(built, situation),
        }
    }

    fn take_update(&mut self, WorldUpdate { mut world, snapshot, took }: WorldUpdate) {
        let situation = &mut self.situation;
        world.complaints.drain(..).for_each(|(topic, cause)| situation.complain(&topic, cause));
        situation.news_arrived = situation.backlog.finish(world);
        let (snapshot, changed) = snapshot.unzip();
        let (changed, geometry) = (changed.flatten(), snapshot.as_ref().map(|new| *new.costmap.geometry()));
        if let Some(map) = geometry.filter(|map| changed == Some(map.bounds())) {
            let size = format!("{} x {} cells of {} m", map.width(), map.height(), map.resolution() as f32);
            situation.journal.report("map", Report::ok(size).with_time("inflate_ms", took));
            snapshot.iter().for_each(|snapshot| report_zones(snapshot, &mut situation.journal));
        }
        situation.snapshot = snapshot;
        self.outputs.push(Output::Updated(situation.backlog.applied, changed));
    }

    /// Does all that is due, and hands out what follows from it.
    pub fn poll(&mut self) -> Vec<Output> {
        let situation = &mut self.situation;
        self.sensors.iter_mut().for_each(|sensor| sensor.advance(situation));
        situation.health.late_sensors =
            self.sensors.iter().filter_map(|sensor| sensor.lateness(situation)).collect();
        self.grids.advance(situation);
        if self.state == State::Active {
            self.outputs.extend(
                self.filters
                    .advance(situation)
                    .into_iter()
                    .map(|(index, signal)| Output::Signal(index, signal)),
            );
        }
        let work = [
            self.tables.advance(situation).map(Work::Tables),
            self.pursuit.advance(situation).map(Work::Goal),
            self.requests.advance(situation).map(Work::Request),
            situation
                .backlog
                .next_job(self.pursuit.has_goal() || self.requests.is_pursuing(situation.now))
                .map(Work::World),
        ];
        // Latched inputs arrive before the first survey, and need no warning.
        if situation.now.since(self.surveyed) >= IDLE_TICK {
            self.surveyed = situation.now.moment();
            survey(situation);
            self.filters.survey(situation);
        }

        let mut outputs: Vec<Output> = self.pursuit.paths.drain(..).map(Output::Path).collect();
        outputs.extend(work.into_iter().flatten().map(|work| Output::Run(Job(work))));
        outputs.append(&mut self.outputs);
        if situation.blocker != self.drawn {
            self.drawn.clone_from(&situation.blocker);
            outputs.push(Output::Draw(Drawing::of_blocker(self.drawn.as_ref())));
        }
        outputs.extend(situation.journal.lines.drain(..).map(|(level, text)| Output::Log(level, text)));
        outputs
            .extend(self.requests.answers.drain(..).map(|(ticket, answer)| Output::Answer(ticket, answer)));
        outputs.extend(situation.journal.take_diagnostics(situation.now).map(Output::Diagnostics));
        outputs
    }

    /// With no input, the engine must be polled again within this time.
    pub fn patience(&self) -> Duration {
        let is_busy =
            self.pursuit.has_goal() || self.requests.any_waiting() || self.situation.journal.has_news;
        if is_busy { BUSY_TICK } else { IDLE_TICK }
    }
}

/// Says what the engine is waiting for, goal or no goal.
fn survey(situation: &mut Situation) {
    let allowed =
        situation.health.settings_allow_planning().and_then(|()| situation.health.inputs_allow_planning());
    match allowed {
        Ok(()) => {
            situation.journal.record("planning", Report::ok("the settings and the sensors allow planning"))
        }
        Err(hold @ Hold::BadSettings(_)) => {
            situation.journal.report("planning", Report::new(Level::Error, hold.status(), &hold))
        }
        Err(hold) => situation.journal.report("planning", Report::new(Level::Warning, hold.status(), &hold)),
    }
    if situation.snapshot.is_none() {
        let hold = situation.no_map();
        situation.journal.report("map", Report::new(Level::Warning, hold.status(), hold));
    }
    let warning = |status, message: &dyn std::fmt::Display| Report::new(Level::Warning, status, message);
    let report = match situation.frames.robot() {
        Ok(_) => Report::ok("the robot's pose is known"),
        Err(_) if situation.now.ros.is_zero() => {
            warning("waiting_for_clock", &"waiting for /clock, since use_sim_time is true")
        }
        Err(stale @ FrameError::Stale { .. }) => warning("stale_pose", &stale),
        Err(missing) => {
            warning("waiting_for_transform", &format_args!("waiting for the robot's pose: {missing}"))
        }
    };
    situation.journal.report("robot", report);
}

/// A zone that holds no cell does nothing, and is probably in the wrong place.
fn report_zones(Snapshot { costmap, params, .. }: &Snapshot, journal: &mut Journal) {
    match costmap.warning_on_zones().filter(|_| !params.flat.area.rolling_window) {
        Some(warning) => journal.report("zones", Report::new(Level::Warning, "empty_zone", warning)),
        None if params.flat.node.zones_file.is_empty() => journal.forget("zones"),
        None => journal.report("zones", Report::ok(format!("{} in force", costmap.zones().len()))),
    }
}
