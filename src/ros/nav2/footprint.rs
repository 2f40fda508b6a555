//! The footprint topics of Nav2's costmap.
//!
//! A polygon on `global_costmap/footprint` sets the parameter `footprint`. The padded footprint at
//! the robot's pose is published on `global_costmap/published_footprint`.

use std::sync::Arc;
use std::time::Duration;

use r2r::geometry_msgs::msg::{Point32, Polygon, PolygonStamped};
use r2r::std_msgs::msg::Header;
use tokio::sync::watch;

use crate::params::Value;
use crate::ros::FatalError;
use crate::ros::driver::Driver;
use crate::ros::executor::Executor;
use crate::ros::parameters::{ParameterSetter, parameter_message};
use crate::ros::qos::{latched, reliable};

const PUBLISH_PERIOD: Duration = Duration::from_millis(500);

pub fn serve(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    setter: Arc<ParameterSetter>,
) -> Result<(), FatalError> {
    subscribe_to_footprint(executor, setter)?;
    publish_footprint_periodically(executor, driver.clone())
}

fn subscribe_to_footprint(
    executor: &mut Executor,
    setter: Arc<ParameterSetter>,
) -> Result<(), FatalError> {
    // If several footprints arrive while one is being set, this channel keeps only the newest.
    let (sender, mut receiver) = watch::channel(String::new());
    executor.subscribe("global_costmap/footprint", reliable(1), move |polygon| {
        sender.send_replace(footprint_text(&polygon));
    })?;
    tokio::spawn(async move {
        while receiver.changed().await.is_ok() {
            let text = receiver.borrow_and_update().clone();
            let parameter = parameter_message("footprint", Value::Text(text));
            setter.set(&[parameter]).await;
        }
    });
    Ok(())
}

/// Writes a polygon in the format of the parameter `footprint`: `[[x, y], [x, y], ...]`.
fn footprint_text(polygon: &Polygon) -> String {
    let corners: Vec<[f64; 2]> = polygon
        .points
        .iter()
        .map(|point| [point.x.into(), point.y.into()])
        .collect();
    format!("{corners:?}")
}

fn publish_footprint_periodically(
    executor: &mut Executor,
    driver: Arc<Driver>,
) -> Result<(), FatalError> {
    let publisher = executor.advertise("global_costmap/published_footprint", latched(1))?;
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(PUBLISH_PERIOD).await;
            if publisher.subscriber_count() > 0
                && let Some((robot, pose_time)) = driver.with_engine(|engine| engine.robot())
            {
                let corners = driver
                    .params()
                    .robot_shape()
                    .padded_footprint()
                    .into_iter()
                    .map(|corner| robot.isometry() * corner);
                let points = corners
                    .map(|p| Point32 {
                        x: p.x as f32,
                        y: p.y as f32,
                        z: 0.0,
                    })
                    .collect();
                // Subscribers transform the polygon back into the robot's frame with the
                // transform at this stamp. So the stamp must be the time of the pose.
                let header = Header {
                    stamp: r2r::Clock::to_builtin_time(&pose_time),
                    ..driver.header()
                };
                publisher.publish(&PolygonStamped {
                    header,
                    polygon: Polygon { points },
                });
            }
        }
    });
    Ok(())
}
