//! Changes the parameters of the running node, and announces the changes on `/parameter_events`.

use std::collections::BTreeSet;
use std::sync::Arc;

use r2r::rcl_interfaces::msg::{Parameter, ParameterEvent, SetParametersResult};

use super::COSTMAP_NODE_NAME;
use super::messages::{parameter_message, read_value};
use super::services::NodeRole;
use crate::config::{Level, Settings};
use crate::params::Params;
use crate::ros::FatalError;
use crate::ros::convert::escape_nul;
use crate::ros::driver::Driver;
use crate::ros::executor::Executor;
use crate::ros::publisher::Publisher;
use crate::ros::qos::reliable;

/// Changes parameters, one request at a time.
pub struct ParameterSetter {
    pub(super) driver: Arc<Driver>,
    events: Publisher<ParameterEvent>,
    /// The fully qualified names of the two nodes.
    planner_name: String,
    costmap_name: String,
    /// This lock is held while a request is handled.
    request_lock: tokio::sync::Mutex<()>,
}

impl ParameterSetter {
    pub fn new(executor: &mut Executor, driver: &Arc<Driver>) -> Result<Arc<Self>, FatalError> {
        let namespace = executor.node().namespace()?;
        let namespace = namespace.trim_end_matches('/');
        Ok(Arc::new(Self {
            driver: driver.clone(),
            events: executor.advertise("/parameter_events", reliable(1000))?,
            planner_name: executor.node().fully_qualified_name()?,
            costmap_name: format!("{namespace}/{COSTMAP_NODE_NAME}/{COSTMAP_NODE_NAME}"),
            request_lock: tokio::sync::Mutex::default(),
        }))
    }

    /// Sets all of the parameters, or none of them. It returns when the new values are in effect.
    pub async fn set(&self, parameters: &[Parameter]) -> SetParametersResult {
        let _request_guard = self.request_lock.lock().await;
        let requested_values: Vec<_> = parameters
            .iter()
            .map(|parameter| (parameter.name.clone(), read_value(&parameter.value)))
            .collect();
        let old_params = self.driver.params();
        // This step may block, because a parameter can name a map file that has to be read.
        let new_settings = tokio::task::spawn_blocking({
            let old_params = old_params.clone();
            move || Settings::changed(&old_params, &requested_values)
        });
        match new_settings.await {
            Ok(Ok(settings)) => {
                let changed = changed_parameters(&old_params, &settings.params, parameters);
                self.apply(settings, changed).await
            }
            Ok(Err(reason)) => self.reject(&reason),
            Err(_shutting_down) => SetParametersResult::default(),
        }
    }

    async fn apply(&self, settings: Settings, changed: Vec<Parameter>) -> SetParametersResult {
        let costmap_names = NodeRole::Costmap.listed_names(&settings.params);
        let mut changed_on_costmap = changed.clone();
        changed_on_costmap.retain(|parameter| costmap_names.contains(&parameter.name));

        self.driver.with_engine(|engine| engine.configure(settings));
        self.driver.wait_for_committed_updates().await;
        self.announce(&self.planner_name, changed);
        // The costmap's node exists only if Nav2's messages are installed.
        if cfg!(nav2) {
            self.announce(&self.costmap_name, changed_on_costmap);
        }
        SetParametersResult {
            successful: true,
            reason: String::new(),
        }
    }

    fn announce(&self, node: &str, changed: Vec<Parameter>) {
        if !changed.is_empty() {
            self.events.publish(&ParameterEvent {
                stamp: self.driver.clock.stamp(),
                node: node.into(),
                changed_parameters: changed,
                ..ParameterEvent::default()
            });
        }
    }

    fn reject(&self, reason: &str) -> SetParametersResult {
        self.driver.with_engine(|engine| {
            engine.log(Level::Warning, format_args!("parameter refused: {reason}"));
        });
        SetParametersResult {
            successful: false,
            reason: escape_nul(reason),
        }
    }
}

/// Lists the parameters whose values differ between `old` and `new`, with their new values. It
/// compares every parameter that either node lists, as well as the `requested` ones.
fn changed_parameters(old: &Params, new: &Params, requested: &[Parameter]) -> Vec<Parameter> {
    let mut names = BTreeSet::new();
    names.extend(NodeRole::Planner.listed_names(new));
    names.extend(NodeRole::Costmap.listed_names(new));
    names.extend(requested.iter().map(|parameter| parameter.name.clone()));

    let mut changed = Vec::new();
    for name in &names {
        if let Some(value) = new.get(name)
            && old.get(name).as_ref() != Some(&value)
        {
            changed.push(parameter_message(name, value));
        }
    }
    changed
}
