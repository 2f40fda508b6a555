//! The footprint topics: a new outline in, and the padded outline at the robot's pose out.

use std::sync::Arc;
use std::time::Duration;

use r2r::geometry_msgs::msg::{Point32, Polygon, PolygonStamped};
use r2r::std_msgs::msg::Header;

use crate::params::Value;
use crate::ros::driver::Hub;
use crate::ros::executor::{Fatal, Wiring, latched, reliable};
use crate::ros::parameters::{Setter, parameter};

pub fn serve(wiring: &mut Wiring, hub: &Arc<Hub>, parameters: Arc<Setter>) -> Result<(), Fatal> {
    // Only the newest outline waits its turn.
    let (sender, mut outlines) = tokio::sync::watch::channel(String::new());
    wiring.subscribe(
        "global_costmap/footprint",
        reliable(1),
        move |polygon: Polygon| {
            let corners: Vec<[f64; 2]> = polygon
                .points
                .iter()
                .map(|p| [p.x.into(), p.y.into()])
                .collect();
            sender.send_replace(format!("{corners:?}"));
        },
    )?;
    tokio::spawn(async move {
        while outlines.changed().await.is_ok() {
            let change = parameter(
                "footprint",
                Value::Text(outlines.borrow_and_update().clone()),
            );
            parameters.set(&[change]).await;
        }
    });

    let outlet = wiring.advertise("global_costmap/published_footprint", latched(1))?;
    let hub = hub.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            if outlet.listeners() > 0
                && let Some((robot, at)) = hub.with(|engine| engine.robot())
            {
                let corners = hub
                    .params()
                    .robot_shape()
                    .padded_outline()
                    .into_iter()
                    .map(|corner| robot.isometry() * corner);
                let points = corners
                    .map(|p| Point32 {
                        x: p.x as f32,
                        y: p.y as f32,
                        z: 0.0,
                    })
                    .collect();
                // Its readers undo the transform at this stamp.
                let header = Header {
                    stamp: r2r::Clock::to_builtin_time(&at),
                    ..hub.header()
                };
                outlet.send(&PolygonStamped {
                    header,
                    polygon: Polygon { points },
                });
            }
        }
    });
    Ok(())
}
