//! `/diagnostics`: the state of each part of the node.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::convert::ros_text;
use super::log::Log;
use super::wiring::{Clock, Outlet, Wiring, reliable};
use super::{Fatal, lock};
use crate::formats::Level;
use crate::{Effort, Plan, PlanError};

/// The state of one part.
pub struct Report {
    level: Level,
    /// One word, for programs to match on.
    status: &'static str,
    message: String,
    values: Vec<(&'static str, String)>,
}

impl Report {
    pub fn new(level: Level, status: &'static str, message: impl std::fmt::Display) -> Self {
        Self { level, status, message: message.to_string(), values: Vec::new() }
    }

    pub fn ok(message: impl std::fmt::Display) -> Self {
        Self::new(Level::Info, "ok", message)
    }

    pub fn of_plan(outcome: Result<&Plan, &PlanError>, effort: Effort) -> Self {
        let report = match outcome {
            Ok(plan) if plan.goal_offset > 0.0 => Self::new(Level::Warning, "ok", plan),
            Ok(plan) => Self::ok(plan),
            Err(error) => Self::new(Level::Error, error.status(), error),
        };
        let report = report.with("expansions", effort.expansions.to_string());
        report.with_time("search_ms", effort.search_time).with_time("total_ms", effort.total_time)
    }

    pub fn with(mut self, key: &'static str, value: String) -> Self {
        self.values.push((key, value));
        self
    }

    pub fn with_time(self, key: &'static str, time: Duration) -> Self {
        self.with(key, format!("{:.3}", time.as_secs_f64() * 1e3))
    }
}

pub struct Diagnostics {
    node: String,
    log: Arc<Log>,
    outlet: Outlet<DiagnosticArray>,
    reports: Mutex<BTreeMap<String, Report>>,
    news: Notify,
}

impl Diagnostics {
    pub fn new(wiring: &mut Wiring, log: Arc<Log>) -> Result<Self, Fatal> {
        let node = wiring.node().fully_qualified_name()?.trim_start_matches('/').into();
        let outlet = wiring.advertise("/diagnostics", reliable(10))?;
        Ok(Self { node, log, outlet, reports: Mutex::default(), news: Notify::new() })
    }

    /// Replaces a part's report, and logs it if its level or status has changed.
    pub fn report(&self, part: &str, report: Report) {
        let same = |last: &Report| (last.level, last.status) == (report.level, report.status);
        if lock(&self.reports).get(part).is_some_and(same) {
            self.record(part, report);
        } else {
            self.announce(part, report);
        }
    }

    /// Replaces a part's report, and logs it.
    pub fn announce(&self, part: &str, report: Report) {
        let prefix = if report.level == Level::Error { report.status } else { part };
        self.log.say(report.level, &format!("{prefix}: {}", report.message));
        self.record(part, report);
        self.news.notify_one();
    }

    /// Replaces a part's report without a word in the log.
    pub fn record(&self, part: &str, report: Report) {
        lock(&self.reports).insert(part.into(), report);
    }

    #[cfg(nav2)]
    pub fn error_in(&self, part: &str) -> Option<String> {
        lock(&self.reports).get(part).filter(|report| report.level == Level::Error).map(|r| r.message.clone())
    }

    pub fn forget(&self, part: &str) {
        lock(&self.reports).remove(part);
    }

    /// Publishes once a second, and sooner when there is news.
    pub async fn publish(&self, clock: &Clock) {
        loop {
            let status = lock(&self.reports).iter().map(|(part, report)| self.status(part, report)).collect();
            let header = r2r::std_msgs::msg::Header { stamp: clock.stamp(), frame_id: String::new() };
            self.outlet.send(&DiagnosticArray { header, status });
            sleep(Duration::from_millis(100)).await;
            let _ = timeout(Duration::from_millis(900), self.news.notified()).await;
        }
    }

    fn status(&self, part: &str, report: &Report) -> DiagnosticStatus {
        let values = report.values.iter().map(|(key, value)| (*key, value.as_str()));
        DiagnosticStatus {
            level: report.level as u8,
            name: format!("{}: {part}", self.node),
            message: ros_text(&report.message),
            hardware_id: self.node.clone(),
            values: ([("status", report.status)].into_iter().chain(values))
                .map(|(key, value)| KeyValue { key: key.into(), value: value.into() })
                .collect(),
        }
    }
}
