//! Writes log messages to the console and to `/rosout`, and publishes `/diagnostics`.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use r2r::LogSeverity;
use r2r::builtin_interfaces::msg::Time;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::rcl_interfaces::msg::Log as LogMessage;
use r2r::std_msgs::msg::Header;

use super::FatalError;
use super::convert::escape_nul;
use super::executor::Executor;
use super::publisher::Publisher;
use super::qos::{latched, reliable};
use crate::config::Level;
use crate::engine;

// These are the constants of `rcl_interfaces/Log`.
const ROSOUT_INFO: u8 = 20;
const ROSOUT_WARN: u8 = 30;
const ROSOUT_ERROR: u8 = 40;

pub struct Log {
    logger_name: String,
    /// The node's fully qualified name, without the leading slash.
    node_name: String,
    /// `None` on Humble, where rcl publishes `/rosout` itself. Since Iron the client library has
    /// to do that, and r2r does not.
    rosout: Option<Publisher<LogMessage>>,
    diagnostics: Publisher<DiagnosticArray>,
}

impl Log {
    pub fn new(executor: &mut Executor) -> Result<Self, FatalError> {
        let full_name = executor.node().fully_qualified_name()?;
        let rosout = if r2r::ROS_DISTRO == "humble" {
            None
        } else {
            let qos = latched(100).lifespan(Duration::from_secs(10));
            Some(executor.advertise("/rosout", qos)?)
        };
        Ok(Self {
            logger_name: executor.node().logger().into(),
            node_name: full_name.trim_start_matches('/').into(),
            rosout,
            diagnostics: executor.advertise("/diagnostics", reliable(10))?,
        })
    }

    /// Writes a message to the console and to `/rosout`.
    pub fn write(&self, level: Level, text: &str) {
        let (severity, rosout_level) = match level {
            Level::Info => (LogSeverity::Info, ROSOUT_INFO),
            Level::Warning => (LogSeverity::Warn, ROSOUT_WARN),
            Level::Error => (LogSeverity::Error, ROSOUT_ERROR),
        };
        let text = escape_nul(text);
        r2r::log(&text, &self.logger_name, "", 0, severity);
        if let Some(rosout) = &self.rosout {
            let wall_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            rosout.publish(&LogMessage {
                stamp: r2r::Clock::to_builtin_time(&wall_time),
                level: rosout_level,
                name: self.logger_name.clone(),
                msg: text,
                ..LogMessage::default()
            });
        }
    }

    /// Publishes one status for each part of the node. The keys of `statuses` name the parts.
    pub fn publish_diagnostics(
        &self,
        stamp: Time,
        statuses: &BTreeMap<String, engine::DiagnosticStatus>,
    ) {
        let header = Header {
            stamp,
            frame_id: String::new(),
        };
        let status = statuses
            .iter()
            .map(|(name, status)| self.status_message(name, status))
            .collect();
        self.diagnostics
            .publish(&DiagnosticArray { header, status });
    }

    fn status_message(&self, name: &str, status: &engine::DiagnosticStatus) -> DiagnosticStatus {
        let key_value = |key: &str, value: &str| KeyValue {
            key: key.into(),
            value: value.into(),
        };
        let mut values = vec![key_value("status", status.status)];
        for (key, value) in &status.values {
            values.push(key_value(key, value));
        }
        DiagnosticStatus {
            level: status.level as u8,
            name: format!("{}: {name}", self.node_name),
            message: escape_nul(&status.message),
            hardware_id: self.node_name.clone(),
            values,
        }
    }
}
