//! A ramp that runs across a whole building, so that one part of the floor is higher than the other.

use super::geometry::Xy;

/// The robot's tilt is the mean slope of the floor over this length, in metres.
const WHEELBASE: f64 = 0.4;

/// The default is a level floor.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ramp {
    /// A point on the ramp's lower edge.
    pub foot: Xy,
    /// The unit vector that points up the ramp.
    pub uphill: Xy,
    /// The ramp's horizontal length, in metres.
    pub length: f64,
    /// The rise for each metre of that length.
    pub slope: f64,
}

impl Ramp {
    /// The height of the floor at a point, in metres.
    pub fn height(&self, point: Xy) -> f64 {
        self.slope
            * self
                .uphill
                .dot(&(point - self.foot))
                .clamp(0.0, self.length)
    }

    /// The gradient of the plane on which a robot at this position stands.
    pub fn gradient_under(&self, robot: Xy) -> Xy {
        let half_wheelbase = self.uphill * WHEELBASE / 2.0;
        let rise = self.height(robot + half_wheelbase) - self.height(robot - half_wheelbase);
        self.uphill * rise / WHEELBASE
    }

    /// The distances at which a horizontal ray crosses the ramp's two edges, with the smaller one
    /// first. They are negative for an edge behind the ray.
    pub fn distances_to_edges(&self, from: Xy, direction: Xy) -> [f64; 2] {
        let approach = self.uphill.dot(&direction);
        if approach == 0.0 {
            return [0.0; 2];
        }
        let to_foot = self.uphill.dot(&(self.foot - from)) / approach;
        let to_top = to_foot + self.length / approach;
        [to_foot.min(to_top), to_foot.max(to_top)]
    }
}
