//! The outlines that markers are made of. Each is a polyline in the map's frame.

use std::f64::consts::TAU;

use crate::grid::{Point, Pose};
use crate::params::RobotShape;

/// A ring is drawn as a polygon with this many sides.
const RING_SIDES: u32 = 24;

pub(super) type Polyline = Vec<Point>;

pub(super) fn ring(centre: Point, radius_m: f64) -> Polyline {
    let corner = |index: u32| {
        let (sin, cos) = (TAU * f64::from(index) / f64::from(RING_SIDES)).sin_cos();
        Point::new(centre.x + radius_m * cos, centre.y + radius_m * sin)
    };
    (0..=RING_SIDES).map(corner).collect()
}

/// The robot's outline at a pose, without its padding.
pub(super) fn footprint(shape: &RobotShape, pose: Pose) -> Polyline {
    if !shape.has_footprint() {
        return ring(pose.position(), shape.robot_radius);
    }
    shape.outline_at(pose)
}

/// Two strokes that meet at `tip`, and point along its heading.
pub(super) fn arrowhead(tip: Pose, length_m: f64) -> Polyline {
    vec![
        relative_to(tip, -length_m, 0.7 * length_m),
        tip.position(),
        relative_to(tip, -length_m, -0.7 * length_m),
    ]
}

/// An arrow from a pose along its heading.
pub(super) fn arrow(pose: Pose, length_m: f64, head_length_m: f64) -> [Polyline; 2] {
    let tip = pose.compose(Pose::new(length_m, 0.0, 0.0));
    [
        vec![pose.position(), tip.position()],
        arrowhead(tip, head_length_m),
    ]
}

fn relative_to(pose: Pose, ahead_m: f64, left_m: f64) -> Point {
    pose.compose(Pose::new(ahead_m, left_m, 0.0)).position()
}
