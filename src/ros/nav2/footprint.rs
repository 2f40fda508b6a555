//! The footprint topics: a new outline in, and the padded outline at the robot's pose out.

use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::Duration;

use nalgebra::Point2;
use r2r::geometry_msgs::msg::{Point32, Polygon, PolygonStamped};
use r2r::std_msgs::msg::Header;

use crate::params::{Footprint, Params, Value};
use crate::ros::Fatal;
use crate::ros::node::Node;
use crate::ros::parameters::{Setter, parameter};
use crate::ros::wiring::{Wiring, latched, reliable};

pub fn serve(wiring: &mut Wiring, node: &Arc<Node>, parameters: Arc<Setter>) -> Result<(), Fatal> {
    wiring.subscribe("global_costmap/footprint", reliable(1), move |polygon: Polygon| {
        let footprint =
            Footprint { corners: polygon.points.iter().map(|p| [p.x.into(), p.y.into()]).collect() };
        let (setter, change) =
            (parameters.clone(), parameter("footprint", Value::Text(footprint.to_string())));
        tokio::spawn(async move { setter.set(vec![change]).await });
    })?;

    let outlet = wiring.advertise("global_costmap/published_footprint", latched(1))?;
    let node = node.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let params = node.params();
            if outlet.listeners() > 0
                && let Ok((robot, at)) = node.frames.timed_robot(&params)
            {
                let corners = padded_outline(&params).into_iter().map(|corner| robot.isometry() * corner);
                let points = corners.map(|p| Point32 { x: p.x as f32, y: p.y as f32, z: 0.0 }).collect();
                // Its readers undo the transform at this stamp.
                let header = Header { stamp: r2r::Clock::to_builtin_time(&at), ..node.frames.header() };
                outlet.send(&PolygonStamped { header, polygon: Polygon { points } });
            }
        }
    });
    Ok(())
}

/// As Nav2 draws it: a circle has 16 corners, and padding moves each coordinate away from zero.
fn padded_outline(params: &Params) -> Vec<Point2<f64>> {
    let circle = (0..16)
        .map(|i| (TAU * f64::from(i) / 16.0).sin_cos())
        .map(|(sin, cos)| [cos, sin].map(|v| v * params.robot_radius));
    let corners =
        if params.footprint.corners.is_empty() { circle.collect() } else { params.footprint.corners.clone() };
    let pad = |v: f64| if v.abs() < 1e-9 { v } else { v + params.footprint_padding.copysign(v) };
    corners.into_iter().map(|corner| corner.map(pad).into()).collect()
}
