//! The topics and the plain services that feed the engine.

use std::sync::Arc;

use r2r::geometry_msgs::msg::{PoseStamped, PoseWithCovarianceStamped};
use r2r::map_msgs::msg::OccupancyGridUpdate;
use r2r::nav_msgs::msg::OccupancyGrid;
use r2r::std_srvs::srv::Trigger;
use r2r::tf2_msgs::msg::TFMessage;
use r2r::{QosProfile, WrappedTypesupport};

use super::driver::Hub;
use super::executor::{Fatal, Wiring, latched, reliable};
use super::{convert, map_subscriber};
use crate::engine::{ClearRequest, DEFAULT_MASK_TOPIC, Engine, TransformStamped};

pub fn listen(wiring: &mut Wiring, hub: &Arc<Hub>) -> Result<(), Fatal> {
    let (params, receiver) = (hub.params(), hub.clone());
    listen_to_tf(wiring, move |links| {
        receiver.with(|engine| links.iter().for_each(|link| engine.handle_transform(link)))
    })?;
    for (layer, topic) in params
        .layer_config()
        .maps
        .iter()
        .enumerate()
        .filter_map(|(layer, map)| Some((layer, map.topic.as_ref()?)))
    {
        map_subscriber::listen(wiring, hub, layer, topic)?;
        forward(
            wiring,
            hub,
            &format!("{topic}_updates"),
            reliable(100),
            move |engine, patch: OccupancyGridUpdate| {
                engine.handle_map_update(
                    layer,
                    &patch.header.frame_id.clone(),
                    convert::patch(patch),
                )
            },
        )?;
    }
    listen_to_mask(wiring, hub, DEFAULT_MASK_TOPIC)?;
    trigger(wiring, hub, "clear_obstacles", |engine| {
        (
            engine.clear(&ClearRequest::Everything),
            "the scan marks are cleared",
        )
    })?;
    if params.node().managed {
        return Ok(());
    }

    forward(
        wiring,
        hub,
        "goal_pose",
        reliable(10),
        |engine, goal: PoseStamped| {
            engine.handle_goal(convert::stamped_pose(&goal.header, &goal.pose))
        },
    )?;
    forward(
        wiring,
        hub,
        "initialpose",
        reliable(10),
        |engine, start: PoseWithCovarianceStamped| {
            engine.handle_initial_pose(&convert::stamped_pose(&start.header, &start.pose.pose))
        },
    )?;
    trigger(wiring, hub, "cancel_goal", |engine| {
        if engine.cancel_goal() {
            (true, "the goal is cancelled")
        } else {
            (false, "there is no active goal")
        }
    })
}

pub fn listen_to_tf(
    wiring: &mut Wiring,
    take: impl Fn(&[TransformStamped]) + Clone + Send + 'static,
) -> Result<(), Fatal> {
    for (topic, qos, is_static) in [
        ("/tf", reliable(100), false),
        ("/tf_static", latched(100), true),
    ] {
        let take = take.clone();
        wiring.subscribe(topic, qos, move |message: TFMessage| {
            take(&convert::links(message, is_static))
        })?;
    }
    Ok(())
}

pub fn forward<T: WrappedTypesupport + Send + 'static>(
    wiring: &mut Wiring,
    hub: &Arc<Hub>,
    topic: &str,
    qos: QosProfile,
    take: impl Fn(&mut Engine, T) + Send + 'static,
) -> Result<(), Fatal> {
    let hub = hub.clone();
    wiring.subscribe(topic, qos, move |message| {
        hub.with(|engine| take(engine, message))
    })
}

/// No one subscription hears both a latched mask that was sent earlier and a volatile publisher.
pub fn listen_to_mask(wiring: &mut Wiring, hub: &Arc<Hub>, topic: &str) -> Result<(), Fatal> {
    [latched(1), reliable(1)].into_iter().try_for_each(|qos| {
        let name = topic.to_string();
        forward(
            wiring,
            hub,
            topic,
            qos,
            move |engine, grid: OccupancyGrid| match convert::occupancy_map(&grid.info, grid.data) {
                Ok(map) => engine.handle_mask(&name, &grid.header.frame_id, map),
                Err(cause) => engine.reject_message(&name, cause),
            },
        )
    })
}

fn trigger(
    wiring: &mut Wiring,
    hub: &Arc<Hub>,
    name: &str,
    act: fn(&mut Engine) -> (bool, &'static str),
) -> Result<(), Fatal> {
    let hub = hub.clone();
    wiring.serve::<Trigger::Service>(name, move |_| {
        let (success, message) = hub.with(act);
        Trigger::Response {
            success,
            message: message.into(),
        }
    })
}
