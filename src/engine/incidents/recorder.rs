//! Keeps what an incident needs, and decides which failures are saved.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::recorded_search::{Outcome, RecordedSearch};
use crate::config::Level;
use crate::engine::time::{Moment, Now};
use crate::grid::{Point, Pose};

/// An incident has the log and the track of this much time.
const HISTORY_DURATION: Duration = Duration::from_secs(60);
const MAX_LOG_LINES: usize = 2000;
const TRACK_PERIOD: Duration = Duration::from_millis(100);
/// A failure counts as new if its goal has not failed for the same cause for this long.
const FAILURE_MEMORY: Duration = Duration::from_secs(60);
const MAX_REMEMBERED_FAILURES: usize = 64;
/// At most this many failures are saved within `RATE_LIMIT_WINDOW`. A flood of failing goals would
/// otherwise keep the disk busy, and soon replace the incidents that show how it began.
const MAX_INCIDENTS_PER_WINDOW: usize = 10;
const RATE_LIMIT_WINDOW: Duration = Duration::from_secs(60);
/// At most this many incidents wait to be written, because each holds on to a costmap.
const MAX_UNWRITTEN: usize = 2;

/// Everything that is needed to repeat one search, and to see what led up to it.
pub struct Incident {
    pub(crate) search: Arc<RecordedSearch>,
    pub(crate) log: Vec<LogLine>,
    /// The robot's poses, each with its ROS time.
    pub(crate) track: Vec<(Duration, Pose)>,
    /// The value of the parameter `incident_dir`.
    pub folder: String,
}

#[derive(Clone)]
pub(crate) struct LogLine {
    pub ros_time: Duration,
    pub level: Level,
    pub text: String,
}

struct KnownFailure {
    goal: Point,
    status: &'static str,
    blocker_source: Option<String>,
    last_seen: Moment,
}

impl KnownFailure {
    /// Two failures do not count: one while driving, because the next search adds the blocker, and
    /// one within the goal's tolerances, which is an arrival.
    fn of(search: &RecordedSearch, now: Now) -> Option<Self> {
        let request = &search.request;
        let Outcome::Failure(explanation) = &search.outcome else {
            return None;
        };
        if request.is_driving || request.may_stop_here {
            return None;
        }
        let blocker = explanation.blocker.as_ref();
        Some(Self {
            goal: request.goal.point,
            status: explanation.error.status(),
            blocker_source: blocker.map(|blocker| blocker.source.clone()),
            last_seen: now.moment(),
        })
    }

    fn is_same_as(&self, other: &Self, tolerance_m: f64) -> bool {
        self.goal.distance(other.goal) <= tolerance_m
            && self.status == other.status
            && self.blocker_source == other.blocker_source
    }
}

#[derive(Default)]
pub(crate) struct IncidentRecorder {
    last_search: Option<Arc<RecordedSearch>>,
    /// The failure that is saved at the end of this poll, when its line is in the log.
    failure_to_save: Option<Arc<RecordedSearch>>,
    /// The oldest entry of each of these queues is first.
    log: VecDeque<(Moment, LogLine)>,
    track: VecDeque<(Moment, (Duration, Pose))>,
    known_failures: VecDeque<KnownFailure>,
    saved_at: VecDeque<Moment>,
    unwritten_count: usize,
    /// Whether the last incident could not be written. Only the first such failure is logged.
    is_failing_to_write: bool,
}

impl IncidentRecorder {
    pub fn record_log_line(&mut self, level: Level, text: &str, now: Now) {
        let line = LogLine {
            ros_time: now.ros,
            level,
            text: text.into(),
        };
        push_recent(&mut self.log, line, now);
        if self.log.len() > MAX_LOG_LINES {
            self.log.pop_front();
        }
    }

    pub fn record_robot(&mut self, robot: Pose, now: Now) {
        let last = self.track.back();
        if last.is_none_or(|&(at, _)| now.since(at) >= TRACK_PERIOD) {
            push_recent(&mut self.track, (now.ros, robot), now);
        }
    }

    pub fn record_search(&mut self, search: RecordedSearch, now: Now) {
        let search = Arc::new(search);
        if let Some(failure) = KnownFailure::of(&search, now) {
            let tolerance_m = search.params.navigation().xy_goal_tolerance;
            let mut known_failures = self.known_failures.iter();
            let is_known = known_failures.any(|known| known.is_same_as(&failure, tolerance_m));
            // A failure that cannot be saved now stays unknown, so a later search can save it.
            if !is_known && self.may_save_failure(now) {
                self.failure_to_save = Some(search.clone());
                self.known_failures.push_back(failure);
            }
            if self.known_failures.len() > MAX_REMEMBERED_FAILURES {
                self.known_failures.pop_front();
            }
        }
        self.last_search = Some(search);
    }

    /// Must be called for every search, even one that is not recorded. It forgets the failures of the
    /// goals that have not been asked for lately.
    pub fn refresh_known_failures(&mut self, goal: Point, tolerance_m: f64, now: Now) {
        self.known_failures
            .retain(|known| now.since(known.last_seen) < FAILURE_MEMORY);
        for known in &mut self.known_failures {
            if known.goal.distance(goal) <= tolerance_m {
                known.last_seen = now.moment();
            }
        }
    }

    fn may_save_failure(&mut self, now: Now) -> bool {
        self.saved_at
            .retain(|&at| now.since(at) < RATE_LIMIT_WINDOW);
        self.saved_at.len() < MAX_INCIDENTS_PER_WINDOW && self.unwritten_count < MAX_UNWRITTEN
    }

    /// The incident of a failure that must be saved now.
    pub fn poll(&mut self, folder: &str, now: Now) -> Option<Incident> {
        let search = self.failure_to_save.take().filter(|_| !folder.is_empty())?;
        self.saved_at.push_back(now.moment());
        Some(self.incident_of(search, folder))
    }

    /// The incident of the last search, or why there is none.
    pub fn incident_of_last_search(&mut self, folder: &str) -> Result<Incident, &'static str> {
        if folder.is_empty() {
            return Err("incidents are turned off, because incident_dir is empty");
        }
        if self.unwritten_count >= MAX_UNWRITTEN {
            return Err("earlier incidents are still being written; try again in a moment");
        }
        let search = self.last_search.clone();
        let search = search.ok_or("there is nothing to save, because nothing has been planned")?;
        Ok(self.incident_of(search, folder))
    }

    fn incident_of(&mut self, search: Arc<RecordedSearch>, folder: &str) -> Incident {
        self.unwritten_count += 1;
        Incident {
            search,
            log: self.log.iter().map(|(_, line)| line.clone()).collect(),
            track: self.track.iter().map(|&(_, sample)| sample).collect(),
            folder: folder.into(),
        }
    }

    /// Takes the file that an incident was written to, or why it was not. Returns a line for the log.
    pub fn handle_written(&mut self, result: &Result<String, String>) -> Option<(Level, String)> {
        self.unwritten_count = self.unwritten_count.saturating_sub(1);
        let was_failing = std::mem::replace(&mut self.is_failing_to_write, result.is_err());
        match result {
            Ok(file) => Some((
                Level::Info,
                format!("incident: saved; repeat its plan with: astar-planner replay {file}"),
            )),
            Err(_) if was_failing => None,
            Err(cause) => Some((
                Level::Warning,
                format!(
                    "incident: not saved: {cause}; planning goes on; set incident_dir to another \
                     folder, or to \"\" for no incidents"
                ),
            )),
        }
    }
}

/// Adds an entry, and drops those that are older than `HISTORY_DURATION`.
fn push_recent<T>(queue: &mut VecDeque<(Moment, T)>, entry: T, now: Now) {
    while let Some(&(at, _)) = queue.front()
        && now.since(at) > HISTORY_DURATION
    {
        queue.pop_front();
    }
    queue.push_back((now.moment(), entry));
}
