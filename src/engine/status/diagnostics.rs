//! The log and the diagnostics. They are a view: nothing is decided by reading them back.

use std::collections::BTreeMap;
use std::time::Duration;

use super::diagnostic_status::DiagnosticStatus;
use crate::config::Level;
use crate::engine::time::{Moment, Now};

/// The same complaint about one topic is not repeated sooner than this.
const REPEAT_AFTER: Duration = Duration::from_secs(10);
/// In that time, one topic gets at most this many different complaints.
const MAX_COMPLAINTS: usize = 16;
/// How long after the last diagnostics the next go out, with news and without.
const NEWS_PERIOD: Duration = Duration::from_millis(100);
const QUIET_PERIOD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Diagnostics {
    /// For the log, and not yet handed out.
    pub lines: Vec<(Level, String)>,
    reports: BTreeMap<String, DiagnosticStatus>,
    complaints: BTreeMap<String, Vec<(String, Moment)>>,
    pub has_news: bool,
    published: Option<Moment>,
}

impl Diagnostics {
    pub fn say(&mut self, level: Level, text: impl std::fmt::Display) {
        self.lines.push((level, text.to_string()));
    }

    /// Replaces a part's report, and logs it if its level or status has changed.
    pub fn report(&mut self, part: &str, report: DiagnosticStatus) {
        if self
            .reports
            .get(part)
            .is_some_and(|last| (last.level, last.status) == (report.level, report.status))
        {
            self.record(part, report);
        } else {
            self.announce(part, report);
        }
    }

    /// Replaces a part's report, and logs it.
    pub fn announce(&mut self, part: &str, report: DiagnosticStatus) {
        let prefix = if report.level == Level::Error {
            report.status
        } else {
            part
        };
        self.say(report.level, format_args!("{prefix}: {}", report.message));
        self.record(part, report);
        self.has_news = true;
    }

    /// Replaces a part's report without a word in the log.
    pub fn record(&mut self, part: &str, report: DiagnosticStatus) {
        self.reports.insert(part.into(), report);
    }

    pub fn forget(&mut self, part: &str) {
        self.reports.remove(part);
    }

    /// Says that a message on `topic` was ignored, and why.
    pub fn reject_message(&mut self, now: Now, topic: &str, cause: impl std::fmt::Display) {
        let text = format!("{topic}: message ignored: {cause}");
        let recent = self.complaints.entry(topic.into()).or_default();
        recent.retain(|&(_, at)| now.since(at) < REPEAT_AFTER);
        if recent.len() < MAX_COMPLAINTS && recent.iter().all(|(said, _)| *said != text) {
            recent.push((text.clone(), now.moment()));
            self.say(Level::Error, text);
        }
    }

    /// Every part's report, if it is time to publish them.
    pub fn take_diagnostics(&mut self, now: Now) -> Option<BTreeMap<String, DiagnosticStatus>> {
        let period = if self.has_news {
            NEWS_PERIOD
        } else {
            QUIET_PERIOD
        };
        if self.published.is_some_and(|at| now.since(at) < period) {
            return None;
        }
        (self.published, self.has_news) = (Some(now.moment()), false);
        let latest = self.complaints.values().filter_map(|recent| recent.last());
        let going_on: Vec<&str> = latest
            .filter(|(_, at)| now.since(*at) < 2 * REPEAT_AFTER)
            .map(|(text, _)| text.as_str())
            .collect();
        let inputs = if going_on.is_empty() {
            DiagnosticStatus::ok("no message was refused lately")
        } else {
            DiagnosticStatus::new(Level::Warning, "refused", going_on.join("; "))
        };
        self.record("inputs", inputs);
        Some(self.reports.clone())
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
    fn a_complaint_is_logged_every_ten_seconds_and_reported_while_it_lasts() {
        let mut journal = Diagnostics::default();
        (0..25).for_each(|second| journal.reject_message(at(second), "scan", "it is bad"));
        assert_eq!(journal.lines.len(), 3);
        let statuses =
            [25, 60].map(|second| journal.take_diagnostics(at(second)).unwrap()["inputs"].status);
        assert_eq!(statuses, ["refused", "ok"]);
    }

    #[test]
    fn a_report_is_logged_only_when_its_status_changes() {
        let mut journal = Diagnostics::default();
        for (status, message) in [("ok", "one"), ("ok", "two"), ("silent", "three")] {
            journal.report("part", DiagnosticStatus::new(Level::Info, status, message));
        }
        assert_eq!(
            journal
                .lines
                .iter()
                .map(|(_, text)| text)
                .collect::<Vec<_>>(),
            ["part: one", "part: three"]
        );
    }
}
