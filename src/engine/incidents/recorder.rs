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
/// At most this many failures are saved within `FAILURE_MEMORY`. A flood of failing goals would
/// otherwise keep the disk busy, and soon replace the incidents that show how it began.
const MAX_SAVED_FAILURES: usize = 10;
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

#[derive(Default)]
pub(crate) struct IncidentRecorder {
    last_search: Option<Arc<RecordedSearch>>,
    /// The failure that is saved at the end of this poll, when its line is in the log.
    due: Option<Arc<RecordedSearch>>,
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
        if self.is_new_failure(&search, now) && self.may_save_failure(now) {
            self.due = Some(search.clone());
        }
        self.last_search = Some(search);
    }

    /// Whether the goal fails for this cause for the first time. The failure is then remembered.
    fn is_new_failure(&mut self, search: &RecordedSearch, now: Now) -> bool {
        let request = &search.request;
        let Outcome::Failure(explanation) = &search.outcome else {
            return false;
        };
        // After a failure while the robot drives, another search finds the blocker. A robot that may
        // stop where it is has arrived.
        if request.is_driving || request.may_stop_here {
            return false;
        }
        let blocker = explanation.blocker.as_ref();
        let failure = KnownFailure {
            goal: request.goal.point,
            status: explanation.error.status(),
            blocker_source: blocker.map(|blocker| blocker.source.clone()),
            last_seen: now.moment(),
        };
        let tolerance_m = search.params.navigation().xy_goal_tolerance;
        let is_same = |known: &KnownFailure| {
            known.goal.distance(failure.goal) <= tolerance_m
                && known.status == failure.status
                && known.blocker_source == failure.blocker_source
        };
        let is_new = !self.known_failures.iter().any(is_same);
        self.known_failures.retain(|known| !is_same(known));
        self.known_failures.push_back(failure);
        if self.known_failures.len() > MAX_REMEMBERED_FAILURES {
            self.known_failures.pop_front();
        }
        is_new
    }

    /// Must be called for every search, even one that is not recorded. It forgets the failures of the
    /// goals that have not been asked for lately.
    pub fn handle_request(&mut self, goal: Point, tolerance_m: f64, now: Now) {
        self.known_failures
            .retain(|known| now.since(known.last_seen) < FAILURE_MEMORY);
        for known in &mut self.known_failures {
            if known.goal.distance(goal) <= tolerance_m {
                known.last_seen = now.moment();
            }
        }
    }

    fn may_save_failure(&mut self, now: Now) -> bool {
        self.saved_at.retain(|&at| now.since(at) < FAILURE_MEMORY);
        self.saved_at.len() < MAX_SAVED_FAILURES && self.unwritten_count < MAX_UNWRITTEN
    }

    /// The incident of a failure that must be saved now.
    pub fn poll(&mut self, folder: &str, now: Now) -> Option<Incident> {
        let search = self.due.take()?;
        self.saved_at.push_back(now.moment());
        Some(self.incident_of(search, folder))
    }

    /// The incident of the last search, or why there is none.
    pub fn on_request(&mut self, folder: &str) -> Result<Incident, &'static str> {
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
