//! The console, `/rosout` and `/diagnostics`.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use r2r::LogSeverity;
use r2r::builtin_interfaces::msg::Time;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::rcl_interfaces::msg::Log as LogMessage;
use r2r::std_msgs::msg::Header;

use super::convert::ros_text;
use super::executor::{Fatal, Outlet, Wiring, latched, reliable};
use crate::config::Level;
use crate::engine;

pub struct Log {
    logger: String,
    node: String,
    /// Since Iron, rcl leaves `/rosout` to the client library, and r2r does not take it up.
    rosout: Option<Outlet<LogMessage>>,
    diagnostics: Outlet<DiagnosticArray>,
}

impl Log {
    pub fn new(wiring: &mut Wiring) -> Result<Self, Fatal> {
        let qos = latched(100).lifespan(Duration::from_secs(10));
        Ok(Self {
            logger: wiring.node().logger().into(),
            node: wiring
                .node()
                .fully_qualified_name()?
                .trim_start_matches('/')
                .into(),
            rosout: (r2r::ROS_DISTRO != "humble")
                .then(|| wiring.advertise("/rosout", qos))
                .transpose()?,
            diagnostics: wiring.advertise("/diagnostics", reliable(10))?,
        })
    }

    pub fn say(&self, level: Level, text: &str) {
        let (severity, level) = match level {
            Level::Info => (LogSeverity::Info, 20),
            Level::Warning => (LogSeverity::Warn, 30),
            Level::Error => (LogSeverity::Error, 40),
        };
        let msg = ros_text(text);
        r2r::log(&msg, &self.logger, "", 0, severity);
        if let Some(rosout) = &self.rosout {
            let stamp =
                r2r::Clock::to_builtin_time(&SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
            rosout.send(&LogMessage {
                stamp,
                level,
                name: self.logger.clone(),
                msg,
                ..LogMessage::default()
            });
        }
    }

    pub fn publish(&self, stamp: Time, reports: &BTreeMap<String, engine::DiagnosticStatus>) {
        let status = reports.iter().map(|(part, report)| {
            let values = report
                .values
                .iter()
                .map(|(key, value)| (*key, value.as_str()));
            DiagnosticStatus {
                level: report.level as u8,
                name: format!("{}: {part}", self.node),
                message: ros_text(&report.message),
                hardware_id: self.node.clone(),
                values: ([("status", report.status)].into_iter().chain(values))
                    .map(|(key, value)| KeyValue {
                        key: key.into(),
                        value: value.into(),
                    })
                    .collect(),
            }
        });
        let header = Header {
            stamp,
            frame_id: String::new(),
        };
        self.diagnostics.send(&DiagnosticArray {
            header,
            status: status.collect(),
        });
    }
}
