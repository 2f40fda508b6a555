//! Publishes the engine's statuses on `/diagnostics`.

use std::collections::BTreeMap;

use r2r::builtin_interfaces::msg::Time;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::std_msgs::msg::Header;

use crate::engine;
use crate::ros::FatalError;
use crate::ros::convert::escape_nul;
use crate::ros::executor::Executor;
use crate::ros::publisher::Publisher;
use crate::ros::qos::reliable;

pub struct DiagnosticsPublisher {
    /// The node's fully qualified name, without the leading slash.
    node_name: String,
    publisher: Publisher<DiagnosticArray>,
}

impl DiagnosticsPublisher {
    pub fn new(executor: &mut Executor) -> Result<Self, FatalError> {
        let full_name = executor.node().fully_qualified_name()?;
        Ok(Self {
            node_name: full_name.trim_start_matches('/').into(),
            publisher: executor.advertise("/diagnostics", reliable(10))?,
        })
    }

    /// Publishes one status for each part of the node. The keys of `statuses` name the parts.
    pub fn publish(&self, stamp: Time, statuses: &BTreeMap<String, engine::DiagnosticStatus>) {
        let header = Header {
            stamp,
            frame_id: String::new(),
        };
        let status = statuses
            .iter()
            .map(|(name, status)| self.status_message(name, status))
            .collect();
        self.publisher.publish(&DiagnosticArray { header, status });
    }

    fn status_message(&self, name: &str, status: &engine::DiagnosticStatus) -> DiagnosticStatus {
        let key_value = |key: &str, value: &str| KeyValue {
            key: key.into(),
            value: escape_nul(value),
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
