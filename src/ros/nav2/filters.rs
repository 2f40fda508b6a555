//! The topics and services of the costmap filters.

use std::sync::Arc;

use r2r::nav2_msgs::msg::{CostmapFilterInfo, SpeedLimit};
use r2r::std_msgs::msg::Bool;
use r2r::std_srvs::srv::SetBool;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::engine::{FilterInfo, FilterOutput, Output};
use crate::params::FilterKind;
use crate::ros::driver::Hub;
use crate::ros::executor::{Fatal, Wiring, latched, reply};
use crate::ros::parameters::{Setter, parameter};
use crate::ros::topics::{forward, listen_to_mask};

pub fn serve(
    wiring: &mut Wiring,
    hub: &Arc<Hub>,
    setter: &Arc<Setter>,
    mut news: UnboundedReceiver<Output>,
) -> Result<(), Fatal> {
    let (params, mut limits, mut states) = (hub.params(), Vec::new(), Vec::new());
    for (index, filter) in params.layer_config().filters.iter().enumerate() {
        if !filter.info_topic.is_empty() {
            forward(
                wiring,
                hub,
                &filter.info_topic,
                latched(1),
                move |engine, info: CostmapFilterInfo| {
                    let CostmapFilterInfo {
                        type_: kind,
                        filter_mask_topic: mask_topic,
                        base,
                        multiplier,
                        ..
                    } = info;
                    engine.handle_filter_info(
                        index,
                        FilterInfo {
                            kind,
                            mask_topic,
                            base,
                            multiplier,
                        },
                    )
                },
            )?;
        }
        toggle(
            wiring,
            setter,
            &format!("{}/toggle_filter", filter.name),
            &filter.name,
        )?;
        // Latched, so that a controller which starts late still hears of the zone that it is in.
        match &filter.kind {
            FilterKind::Speed { topic } => {
                limits.push((index, wiring.advertise(topic, latched(1))?))
            }
            FilterKind::Binary { topic, .. } => {
                states.push((index, wiring.advertise(topic, latched(1))?))
            }
            FilterKind::Keepout => {}
        }
    }
    for source in params
        .layer_config()
        .sources
        .iter()
        .filter(|source| source.frustum.is_some())
    {
        toggle(
            wiring,
            setter,
            &format!(
                "{}/toggle_enabled",
                source.name.rsplit('.').next().unwrap_or_default()
            ),
            &source.name,
        )?;
    }

    let (hub, errands) = (hub.clone(), wiring.errands());
    tokio::spawn(async move {
        while let Some(output) = news.recv().await {
            match (output, hub.clone()) {
                (
                    Output::FilterOutput(
                        index,
                        FilterOutput::SpeedLimit {
                            limit,
                            is_percentage,
                        },
                    ),
                    _,
                ) => {
                    let message = SpeedLimit {
                        header: hub.header(),
                        percentage: is_percentage,
                        speed_limit: limit,
                    };
                    limits
                        .iter()
                        .filter(|(own, _)| *own == index)
                        .for_each(|(_, outlet)| outlet.send(&message));
                }
                (Output::FilterOutput(index, FilterOutput::State(data)), _) => {
                    states
                        .iter()
                        .filter(|(own, _)| *own == index)
                        .for_each(|(_, outlet)| outlet.send(&Bool { data }));
                }
                (Output::SubscribeToMask(topic), hub) => {
                    drop(errands.send(Box::new(move |wiring| {
                        let refused = listen_to_mask(wiring, &hub, &topic).err();
                        refused.inspect(|cause| {
                            hub.with(|engine| engine.reject_message(&topic, cause))
                        });
                    })))
                }
                _ => {}
            }
        }
    });
    Ok(())
}

/// A service that sets the `enabled` of a filter or a source.
fn toggle(
    wiring: &mut Wiring,
    setter: &Arc<Setter>,
    service: &str,
    owner: &str,
) -> Result<(), Fatal> {
    let (setter, name) = (setter.clone(), format!("{owner}.enabled"));
    wiring.serve_later::<SetBool::Service>(&format!("global_costmap/{service}"), move |request| {
        let (setter, change) = (
            setter.clone(),
            parameter(&name, request.message.data.into()),
        );
        tokio::spawn(async move {
            let result = setter.set(&[change]).await;
            reply(
                request,
                SetBool::Response {
                    success: result.successful,
                    message: result.reason,
                },
            );
        });
    })
}
