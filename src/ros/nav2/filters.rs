//! The topics and services of Nav2's costmap filters: keepout, speed and binary.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use r2r::nav2_msgs::msg::{CostmapFilterInfo, SpeedLimit};
use r2r::std_msgs::msg::Bool;
use r2r::std_srvs::srv::SetBool;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::engine::{Engine, FilterInfo, FilterOutput, Output};
use crate::params::FilterKind;
use crate::ros::FatalError;
use crate::ros::driver::Driver;
use crate::ros::executor::{Executor, SpinTask, respond};
use crate::ros::parameters::{ParameterSetter, parameter_message};
use crate::ros::publisher::Publisher;
use crate::ros::qos::latched;
use crate::ros::topics::{subscribe_engine, subscribe_to_mask};

/// Creates the topics and services of every filter, and starts the task that handles `outputs`.
/// It also creates a `toggle_enabled` service for each observation source of a spatio-temporal
/// voxel layer.
pub fn serve(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    setter: &Arc<ParameterSetter>,
    mut outputs: UnboundedReceiver<Output>,
) -> Result<(), FatalError> {
    let params = driver.params();
    let mut handler = OutputHandler {
        driver: driver.clone(),
        task_sender: executor.task_sender(),
        speed_limit_publishers: BTreeMap::new(),
        state_publishers: BTreeMap::new(),
    };
    for (index, filter) in params.layer_config().filters.iter().enumerate() {
        if !filter.info_topic.is_empty() {
            subscribe_to_filter_info(executor, driver, index, &filter.info_topic)?;
        }
        let service = format!("global_costmap/{}/toggle_filter", filter.name);
        serve_toggle(executor, setter.clone(), &service, &filter.name)?;
        handler.advertise(executor, index, &filter.kind)?;
    }
    for source in &params.layer_config().sources {
        if source.frustum.is_some() {
            let name_without_layer = source.name.rsplit('.').next().unwrap_or_default();
            let service = format!("global_costmap/{name_without_layer}/toggle_enabled");
            serve_toggle(executor, setter.clone(), &service, &source.name)?;
        }
    }

    tokio::spawn(async move {
        while let Some(output) = outputs.recv().await {
            handler.handle_output(output);
        }
    });
    Ok(())
}

fn subscribe_to_filter_info(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    filter_index: usize,
    topic: &str,
) -> Result<(), FatalError> {
    let callback = move |engine: &mut Engine, message: CostmapFilterInfo| {
        let info = FilterInfo {
            kind: message.type_,
            mask_topic: message.filter_mask_topic,
            base: message.base,
            multiplier: message.multiplier,
        };
        engine.handle_filter_info(filter_index, info);
    };
    subscribe_engine(executor, driver, topic, latched(1), callback)
}

/// Creates a service that sets the parameter `enabled` of `owner`, which is a filter or a source.
fn serve_toggle(
    executor: &mut Executor,
    setter: Arc<ParameterSetter>,
    service: &str,
    owner: &str,
) -> Result<(), FatalError> {
    let parameter_name = format!("{owner}.enabled");
    executor.serve_deferred::<SetBool::Service>(service, move |request| {
        let setter = setter.clone();
        let parameter = parameter_message(&parameter_name, request.message.data.into());
        tokio::spawn(async move {
            let result = setter.set(&[parameter]).await;
            let response = SetBool::Response {
                success: result.successful,
                message: result.reason,
            };
            respond(request, response);
        });
    })
}

/// Handles the engine's outputs for the filters. The key of each publisher is its filter's index.
struct OutputHandler {
    driver: Arc<Driver>,
    task_sender: Sender<SpinTask>,
    speed_limit_publishers: BTreeMap<usize, Publisher<SpeedLimit>>,
    state_publishers: BTreeMap<usize, Publisher<Bool>>,
}

impl OutputHandler {
    /// Advertises the output topic of a filter, if it has one. The topic is latched, so that a
    /// controller that starts late still learns about the zone that the robot is in.
    fn advertise(
        &mut self,
        executor: &mut Executor,
        filter_index: usize,
        kind: &FilterKind,
    ) -> Result<(), FatalError> {
        match kind {
            FilterKind::Speed { topic } => {
                let publisher = executor.advertise(topic, latched(1))?;
                self.speed_limit_publishers.insert(filter_index, publisher);
            }
            FilterKind::Binary { topic, .. } => {
                let publisher = executor.advertise(topic, latched(1))?;
                self.state_publishers.insert(filter_index, publisher);
            }
            FilterKind::Keepout => {}
        }
        Ok(())
    }

    fn handle_output(&self, output: Output) {
        match output {
            Output::FilterOutput(filter_index, output) => self.publish(filter_index, output),
            Output::SubscribeToMask(topic) => self.subscribe_after_next_spin(topic),
            _ => {}
        }
    }

    fn publish(&self, filter_index: usize, output: FilterOutput) {
        match output {
            FilterOutput::SpeedLimit {
                limit,
                is_percentage,
            } => {
                if let Some(publisher) = self.speed_limit_publishers.get(&filter_index) {
                    publisher.publish(&SpeedLimit {
                        header: self.driver.header(),
                        percentage: is_percentage,
                        speed_limit: limit,
                    });
                }
            }
            FilterOutput::State(state) => {
                if let Some(publisher) = self.state_publishers.get(&filter_index) {
                    publisher.publish(&Bool { data: state });
                }
            }
        }
    }

    fn subscribe_after_next_spin(&self, mask_topic: String) {
        let driver = self.driver.clone();
        let _ = self.task_sender.send(Box::new(move |executor| {
            if let Err(cause) = subscribe_to_mask(executor, &driver, &mask_topic) {
                driver.with_engine(|engine| engine.reject_message(&mask_topic, cause));
            }
        }));
    }
}
