//! Collects the log lines and the statuses for `/diagnostics`. No decision depends on them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use super::diagnostic_status::DiagnosticStatus;
use crate::config::Level;
use crate::engine::time::{Moment, Now};

/// A topic's messages that are rejected for the same cause are logged once in this time.
const REJECTION_LOG_PERIOD: Duration = Duration::from_secs(10);
/// In that time, at most this many different causes are logged for one topic.
const MAX_REJECTIONS_PER_TOPIC: usize = 16;
/// The diagnostics are published this often while statuses are changing.
const FAST_PUBLISH_PERIOD: Duration = Duration::from_millis(100);
/// They are published this often otherwise.
const SLOW_PUBLISH_PERIOD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Diagnostics {
    /// The lines that the next poll returns for the log.
    pub log_lines: Vec<(Level, String)>,
    /// Whether a status has been logged since the diagnostics were last published.
    pub has_unpublished_change: bool,
    /// The latest status under each name, such as "goal" or "map".
    statuses: BTreeMap<String, DiagnosticStatus>,
    /// The rejections that have recently been logged for each topic.
    rejections: BTreeMap<String, Vec<Rejection>>,
    last_published: Option<Moment>,
}

struct Rejection {
    text: String,
    logged_at: Moment,
}

impl Diagnostics {
    pub fn log(&mut self, level: Level, text: impl Display) {
        self.log_lines.push((level, text.to_string()));
    }

    /// Sets a status without logging it.
    pub fn set(&mut self, name: &str, status: DiagnosticStatus) {
        self.statuses.insert(name.into(), status);
    }

    /// Sets a status and logs it.
    pub fn set_and_log(&mut self, name: &str, status: DiagnosticStatus) {
        let prefix = if status.level == Level::Error {
            status.status
        } else {
            name
        };
        self.log(status.level, format_args!("{prefix}: {}", status.message));
        self.set(name, status);
        self.has_unpublished_change = true;
    }

    /// Sets a status, and logs it if its level or its status word has changed.
    pub fn set_and_log_change(&mut self, name: &str, status: DiagnosticStatus) {
        let is_unchanged = self
            .statuses
            .get(name)
            .is_some_and(|old| old.level == status.level && old.status == status.status);
        if is_unchanged {
            self.set(name, status);
        } else {
            self.set_and_log(name, status);
        }
    }

    pub fn get(&self, name: &str) -> Option<&DiagnosticStatus> {
        self.statuses.get(name)
    }

    pub fn remove(&mut self, name: &str) {
        self.statuses.remove(name);
    }

    /// Logs that a message on `topic` was ignored, unless the same was logged a short time ago.
    pub fn reject_message(&mut self, now: Now, topic: &str, cause: impl Display) {
        let text = format!("{topic}: message ignored: {cause}");
        let recent = self.rejections.entry(topic.into()).or_default();
        recent.retain(|rejection| now.since(rejection.logged_at) < REJECTION_LOG_PERIOD);
        let is_repeat = recent.iter().any(|rejection| rejection.text == text);
        if is_repeat || recent.len() >= MAX_REJECTIONS_PER_TOPIC {
            return;
        }
        recent.push(Rejection {
            text: text.clone(),
            logged_at: now.moment(),
        });
        self.log(Level::Error, text);
    }

    /// Returns all the statuses if it is time to publish them.
    pub fn poll_statuses(&mut self, now: Now) -> Option<BTreeMap<String, DiagnosticStatus>> {
        let period = if self.has_unpublished_change {
            FAST_PUBLISH_PERIOD
        } else {
            SLOW_PUBLISH_PERIOD
        };
        if self.last_published.is_some_and(|at| now.since(at) < period) {
            return None;
        }
        self.last_published = Some(now.moment());
        self.has_unpublished_change = false;
        self.set("inputs", self.rejections_status(now));
        Some(self.statuses.clone())
    }

    /// A rejection that goes on is logged again after one period. So one that has not been logged
    /// for two periods has ended.
    fn rejections_status(&self, now: Now) -> DiagnosticStatus {
        let ongoing: Vec<&str> = self
            .rejections
            .values()
            .filter_map(|recent| recent.last())
            .filter(|rejection| now.since(rejection.logged_at) < 2 * REJECTION_LOG_PERIOD)
            .map(|rejection| rejection.text.as_str())
            .collect();
        if ongoing.is_empty() {
            DiagnosticStatus::ok("no message was refused lately")
        } else {
            DiagnosticStatus::new(Level::Warning, "refused", ongoing.join("; "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> Now {
        Now {
            steady: Duration::from_secs(seconds),
            ..Now::default()
        }
    }

    #[test]
    fn a_rejection_is_logged_every_ten_seconds_and_reported_while_it_lasts() {
        let mut diagnostics = Diagnostics::default();
        for second in 0..25 {
            diagnostics.reject_message(at(second), "scan", "it is bad");
        }
        assert_eq!(diagnostics.log_lines.len(), 3);
        let mut status_at =
            |second| diagnostics.poll_statuses(at(second)).unwrap()["inputs"].status;
        assert_eq!(status_at(25), "refused");
        assert_eq!(status_at(60), "ok");
    }

    #[test]
    fn a_status_is_logged_only_when_its_status_word_changes() {
        let mut diagnostics = Diagnostics::default();
        for (word, message) in [("ok", "one"), ("ok", "two"), ("silent", "three")] {
            let status = DiagnosticStatus::new(Level::Info, word, message);
            diagnostics.set_and_log_change("sensor", status);
        }
        let lines: Vec<_> = diagnostics.log_lines.iter().map(|(_, text)| text).collect();
        assert_eq!(lines, ["sensor: one", "sensor: three"]);
    }
}
