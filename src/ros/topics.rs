//! Connects the engine to the inputs that need no Nav2 messages: TF, maps, masks and goals, and
//! the services `clear_obstacles` and `cancel_goal`. The sensors' topics are in `sensors.rs`.

use std::sync::Arc;

use r2r::geometry_msgs::msg::{PoseStamped, PoseWithCovarianceStamped};
use r2r::map_msgs::msg::OccupancyGridUpdate;
use r2r::nav_msgs::msg::OccupancyGrid;
use r2r::std_srvs::srv::Trigger;
use r2r::tf2_msgs::msg::TFMessage;
use r2r::{QosProfile, WrappedTypesupport};

use super::driver::Driver;
use super::executor::Executor;
use super::qos::{latched, reliable};
use super::{FatalError, convert, map_subscriber};
use crate::engine::{ClearRequest, DEFAULT_MASK_TOPIC, Engine, TransformStamped};

pub fn connect(executor: &mut Executor, driver: &Arc<Driver>) -> Result<(), FatalError> {
    let params = driver.params();
    forward_tf(executor, driver.clone())?;
    for (layer, map) in params.layer_config().maps.iter().enumerate() {
        if let Some(topic) = &map.topic {
            map_subscriber::subscribe(executor, driver, layer, topic)?;
            subscribe_to_map_updates(executor, driver, layer, topic)?;
        }
    }
    subscribe_to_mask(executor, driver, DEFAULT_MASK_TOPIC)?;
    serve_trigger(executor, driver, "clear_obstacles", clear_obstacles)?;

    // A managed node gets its goals only through Nav2's actions.
    if !params.node().managed {
        subscribe_engine(executor, driver, "goal_pose", reliable(10), set_goal)?;
        subscribe_engine(executor, driver, "initialpose", reliable(10), set_start)?;
        serve_trigger(executor, driver, "cancel_goal", cancel_goal)?;
    }
    Ok(())
}

/// Subscribes to a topic with a callback that has access to the engine.
pub fn subscribe_engine<T: WrappedTypesupport + Send + 'static>(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    topic: &str,
    qos: QosProfile,
    callback: impl Fn(&mut Engine, T) + Send + 'static,
) -> Result<(), FatalError> {
    let driver = driver.clone();
    executor.subscribe(topic, qos, move |message| {
        driver.with_engine(|engine| callback(engine, message));
    })
}

/// Calls `callback` with the transforms of each message on `/tf` and `/tf_static`.
pub fn subscribe_to_tf(
    executor: &mut Executor,
    callback: impl Fn(&[TransformStamped]) + Clone + Send + 'static,
) -> Result<(), FatalError> {
    for (topic, qos) in [("/tf", reliable(100)), ("/tf_static", latched(100))] {
        let is_static = topic == "/tf_static";
        let callback = callback.clone();
        executor.subscribe(topic, qos, move |message: TFMessage| {
            callback(&convert::transforms(message, is_static));
        })?;
    }
    Ok(())
}

fn forward_tf(executor: &mut Executor, driver: Arc<Driver>) -> Result<(), FatalError> {
    subscribe_to_tf(executor, move |transforms| {
        driver.with_engine(|engine| {
            for transform in transforms {
                engine.handle_transform(transform);
            }
        });
    })
}

fn subscribe_to_map_updates(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    layer: usize,
    map_topic: &str,
) -> Result<(), FatalError> {
    let topic = format!("{map_topic}_updates");
    let callback = move |engine: &mut Engine, update: OccupancyGridUpdate| {
        let frame = update.header.frame_id.clone();
        engine.handle_map_update(layer, &frame, convert::patch(update));
    };
    subscribe_engine(executor, driver, &topic, reliable(100), callback)
}

/// Subscribes to the mask of a costmap filter.
///
/// Two subscriptions are needed. Only a latched one receives a mask that was published earlier,
/// and only a volatile one connects to a volatile publisher.
pub fn subscribe_to_mask(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    topic: &str,
) -> Result<(), FatalError> {
    for qos in [latched(1), reliable(1)] {
        let mask_topic = topic.to_string();
        subscribe_engine(executor, driver, topic, qos, move |engine, grid| {
            set_mask(engine, &mask_topic, grid);
        })?;
    }
    Ok(())
}

fn set_mask(engine: &mut Engine, topic: &str, grid: OccupancyGrid) {
    match convert::occupancy_map(&grid.info, grid.data) {
        Ok(mask) => engine.handle_mask(topic, &grid.header.frame_id, mask),
        Err(cause) => engine.reject_message(topic, cause),
    }
}

#[expect(clippy::needless_pass_by_value, reason = "a callback owns its message")]
fn set_goal(engine: &mut Engine, goal: PoseStamped) {
    engine.handle_goal(convert::stamped_pose(&goal.header, &goal.pose));
}

#[expect(clippy::needless_pass_by_value, reason = "a callback owns its message")]
fn set_start(engine: &mut Engine, start: PoseWithCovarianceStamped) {
    engine.handle_initial_pose(&convert::stamped_pose(&start.header, &start.pose.pose));
}

fn serve_trigger(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    name: &str,
    callback: fn(&mut Engine) -> Trigger::Response,
) -> Result<(), FatalError> {
    let driver = driver.clone();
    executor.serve::<Trigger::Service>(name, move |_| driver.with_engine(callback))
}

fn clear_obstacles(engine: &mut Engine) -> Trigger::Response {
    Trigger::Response {
        success: engine.clear(&ClearRequest::Everything),
        message:
            "the marks are cleared, except for what the sensors see now, and what a camera has \
                  lately seen near the robot and no longer faces"
                .into(),
    }
}

fn cancel_goal(engine: &mut Engine) -> Trigger::Response {
    let had_goal = engine.cancel_goal();
    let message = if had_goal {
        "the goal is cancelled"
    } else {
        "there is no active goal"
    };
    Trigger::Response {
        success: had_goal,
        message: message.into(),
    }
}
