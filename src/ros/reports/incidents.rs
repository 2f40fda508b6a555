//! Writes incidents on a low-priority thread, and serves `save_incident`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use r2r::ServiceRequest;
use r2r::std_srvs::srv::Trigger;

use crate::engine::{Engine, Incident};
use crate::formats::expand_home;
use crate::incident;
use crate::ros::FatalError;
use crate::ros::convert::escape_nul;
use crate::ros::driver::Driver;
use crate::ros::executor::{Executor, respond};
use crate::ros::process::lower_priority;

/// An incident that waits to be written.
pub struct IncidentToWrite {
    pub incident: Incident,
    /// The request of `save_incident`, if that has asked for it.
    pub request: Option<ServiceRequest<Trigger::Service>>,
}

pub fn start(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    incidents: Receiver<IncidentToWrite>,
) -> Result<(), FatalError> {
    std::thread::spawn({
        let driver = driver.clone();
        move || write_incidents(&driver, incidents)
    });
    let driver = driver.clone();
    executor.serve_deferred::<Trigger::Service>("save_incident", move |request| {
        match driver.with_engine(Engine::incident_on_request) {
            Ok(incident) => {
                let request = Some(request);
                // This fails only while the node shuts down.
                let _ = driver
                    .incident_sender
                    .send(IncidentToWrite { incident, request });
            }
            Err(cause) => respond(request, response(&Err(cause.into()))),
        }
    })
}

fn write_incidents(driver: &Driver, incidents: Receiver<IncidentToWrite>) {
    lower_priority();
    for IncidentToWrite { incident, request } in incidents {
        let result = save(&incident);
        driver.with_engine(|engine| engine.handle_incident_written(&result));
        if let Some(request) = request {
            respond(request, response(&result));
        }
    }
}

/// Saves an incident in the folder that `incident_dir` names. Returns the path of the new file, or
/// the cause of a failure with the folder's name.
fn save(incident: &Incident) -> Result<String, String> {
    let folder = ros_log_directory().join(expand_home(incident.folder.as_ref()));
    incident::save(&folder, incident)
        .map(|file| file.display().to_string())
        .map_err(|cause| format!("{}: {cause}", folder.display()))
}

/// The folder in which ROS 2 keeps its logs, by the rule of `rcl_logging`.
fn ros_log_directory() -> PathBuf {
    let variable = |name: &str| {
        let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
        Some(PathBuf::from(value))
    };
    let folder = variable("ROS_LOG_DIR")
        .or_else(|| variable("ROS_HOME").map(|home| home.join("log")))
        .unwrap_or_else(|| "~/.ros/log".into());
    expand_home(&folder)
}

fn response(result: &Result<String, String>) -> Trigger::Response {
    let (Ok(message) | Err(message)) = result;
    Trigger::Response {
        success: result.is_ok(),
        message: escape_nul(message),
    }
}
