//! The node's log: the console and `/rosout`.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use r2r::LogSeverity;
use r2r::rcl_interfaces::msg::Log as LogMessage;

use super::wiring::{Outlet, Wiring, latched};
use super::{Fatal, lock};
use crate::formats::Level;

/// The same complaint about one topic is not repeated sooner than this.
const REPEAT_AFTER: Duration = Duration::from_secs(10);
/// In that time, one topic gets at most this many different complaints.
const MAX_COMPLAINTS: usize = 16;

pub struct Log {
    name: String,
    /// Since Iron, rcl leaves `/rosout` to the client library, and r2r does not take it up.
    rosout: Option<Outlet<LogMessage>>,
    refusals: Mutex<BTreeMap<String, Vec<(String, Instant)>>>,
}

impl Log {
    pub fn new(wiring: &mut Wiring) -> Result<Self, Fatal> {
        let qos = latched(100).lifespan(Duration::from_secs(10));
        let rosout = (r2r::ROS_DISTRO != "humble").then(|| wiring.advertise("/rosout", qos)).transpose()?;
        Ok(Self { name: wiring.node().logger().into(), rosout, refusals: Mutex::default() })
    }

    pub fn say(&self, level: Level, text: &str) {
        let (severity, level) = match level {
            Level::Info => (LogSeverity::Info, 20),
            Level::Warning => (LogSeverity::Warn, 30),
            Level::Error => (LogSeverity::Error, 40),
        };
        let msg = super::convert::ros_text(text);
        r2r::log(&msg, &self.name, "", 0, severity);
        if let Some(rosout) = &self.rosout {
            let stamp = r2r::Clock::to_builtin_time(&SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
            rosout.send(&LogMessage { stamp, level, name: self.name.clone(), msg, ..LogMessage::default() });
        }
    }

    /// Says that a message on `topic` was ignored, and why.
    pub fn refuse(&self, topic: &str, cause: impl std::fmt::Display) {
        let text = format!("{topic}: message ignored: {cause}");
        let mut refusals = lock(&self.refusals);
        let recent = refusals.entry(topic.into()).or_default();
        recent.retain(|(_, at)| at.elapsed() < REPEAT_AFTER);
        if recent.len() < MAX_COMPLAINTS && recent.iter().all(|(said, _)| *said != text) {
            self.say(Level::Error, &text);
            recent.push((text, Instant::now()));
        }
    }

    /// The refusals that are recent enough to be going on still.
    pub fn recent_refusals(&self) -> Vec<String> {
        let refusals = lock(&self.refusals);
        refusals
            .values()
            .filter_map(|recent| recent.last())
            .filter(|(_, at)| at.elapsed() < 2 * REPEAT_AFTER)
            .map(|(text, _)| text.clone())
            .collect()
    }
}
