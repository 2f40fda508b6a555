//! Writes log messages to the console and to `/rosout`.

use std::time::{Duration, SystemTime};

use r2r::LogSeverity;
use r2r::rcl_interfaces::msg::Log as LogMessage;

use crate::config::Level;
use crate::ros::FatalError;
use crate::ros::convert::escape_nul;
use crate::ros::executor::Executor;
use crate::ros::publisher::Publisher;
use crate::ros::qos::latched;

// These are the constants of `rcl_interfaces/Log`.
const ROSOUT_INFO: u8 = 20;
const ROSOUT_WARN: u8 = 30;
const ROSOUT_ERROR: u8 = 40;

pub struct Log {
    logger_name: String,
    /// `None` on Humble, where rcl publishes `/rosout` itself. Since Iron the client library has
    /// to do that, and r2r does not.
    rosout: Option<Publisher<LogMessage>>,
}

impl Log {
    pub fn new(executor: &mut Executor) -> Result<Self, FatalError> {
        let rosout = if r2r::ROS_DISTRO == "humble" {
            None
        } else {
            let qos = latched(100).lifespan(Duration::from_secs(10));
            Some(executor.advertise("/rosout", qos)?)
        };
        Ok(Self {
            logger_name: executor.node().logger().into(),
            rosout,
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
}
