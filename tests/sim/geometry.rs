//! Points, poses, rectangles and cells in the plane. All lengths are in metres.

use astar_planner::Pose;
use fastrand::Rng;

pub type Xy = nalgebra::Vector2<f64>;
/// A column and a row. The cell (0, 0) has its lower left corner at the origin.
pub type Cell = (i32, i32);

/// The side of a cell.
pub const CELL: f64 = 0.05;

pub fn xy(x: f64, y: f64) -> Xy {
    Xy::new(x, y)
}

/// The unit vector at this angle from the x axis.
pub fn direction(angle: f64) -> Xy {
    xy(angle.cos(), angle.sin())
}

pub fn cell_of(point: Xy) -> Cell {
    let index = |metres: f64| (metres / CELL).floor() as i32;
    (index(point.x), index(point.y))
}

pub fn centre((x, y): Cell) -> Xy {
    xy(f64::from(x) + 0.5, f64::from(y) + 0.5) * CELL
}

pub fn path_length(path: &[Xy]) -> f64 {
    path.windows(2).map(|step| (step[1] - step[0]).norm()).sum()
}

/// The distance at which a ray enters a circle from outside. `direction` must be a unit vector.
pub fn distance_to_circle(from: Xy, direction: Xy, centre: Xy, radius: f64) -> Option<f64> {
    let along = direction.dot(&(centre - from));
    let across = direction.perp(&(centre - from));
    // The square root is NaN if the ray passes beside the circle, and NaN is not positive.
    let distance = along - (radius.powi(2) - across.powi(2)).sqrt();
    (distance > 0.0).then_some(distance)
}

/// A uniformly distributed random number.
pub fn random_between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

/// Random noise with a bell-shaped distribution. It is never beyond three times `sigma`.
pub fn noise(rng: &mut Rng, sigma: f64) -> f64 {
    (rng.f64() + rng.f64() + rng.f64() - 1.5) * 2.0 * sigma
}

/// The simulator's own type for a pose, so that it needs none of the library's geometry.
#[derive(Clone, Copy, Debug, Default)]
pub struct SimPose {
    pub position: Xy,
    pub yaw: f64,
}

impl SimPose {
    /// The pose after driving `distance` metres along a curve that turns by `angle` radians.
    #[must_use]
    pub fn moved(self, distance: f64, angle: f64) -> Self {
        Self {
            position: self.position + direction(self.yaw + angle / 2.0) * distance,
            yaw: self.yaw + angle,
        }
    }
}

impl From<Pose> for SimPose {
    fn from(pose: Pose) -> Self {
        Self {
            position: xy(pose.x, pose.y),
            yaw: pose.yaw,
        }
    }
}

impl From<SimPose> for Pose {
    fn from(pose: SimPose) -> Self {
        Self::new(pose.position.x, pose.position.y, pose.yaw)
    }
}

/// A rectangle whose sides are parallel to the axes.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub low: Xy,
    pub high: Xy,
}

impl Area {
    /// Takes the range of x, and then the range of y.
    pub fn new([x0, x1]: [f64; 2], [y0, y1]: [f64; 2]) -> Self {
        Self {
            low: xy(x0, y0),
            high: xy(x1, y1),
        }
    }

    pub fn around(centre: Xy, size: Xy) -> Self {
        Self {
            low: centre - size / 2.0,
            high: centre + size / 2.0,
        }
    }

    pub fn square_around(centre: Xy, side: f64) -> Self {
        Self::around(centre, Xy::repeat(side))
    }

    pub fn of_cell(cell: Cell) -> Self {
        Self::square_around(centre(cell), CELL)
    }

    pub fn size(self) -> Xy {
        self.high - self.low
    }

    pub fn corners(self) -> [Xy; 4] {
        [
            self.low,
            xy(self.high.x, self.low.y),
            self.high,
            xy(self.low.x, self.high.y),
        ]
    }

    /// The point of the rectangle that is nearest to `point`.
    pub fn nearest_point(self, point: Xy) -> Xy {
        point.sup(&self.low).inf(&self.high)
    }

    /// The distance to a point. It is zero inside the rectangle.
    pub fn distance(self, point: Xy) -> f64 {
        (point - self.nearest_point(point)).norm()
    }

    /// Like `distance`, but inside the rectangle it is the negative distance to the nearest side.
    pub fn signed_distance(self, point: Xy) -> f64 {
        let beyond_sides = (self.low - point).sup(&(point - self.high));
        if beyond_sides.max() > 0.0 {
            self.distance(point)
        } else {
            beyond_sides.max()
        }
    }

    /// The distances at which a ray enters and leaves the rectangle. `direction` is a unit vector.
    pub fn intersect_ray(self, from: Xy, direction: Xy) -> Option<[f64; 2]> {
        let to_low_sides = (self.low - from).component_div(&direction);
        let to_high_sides = (self.high - from).component_div(&direction);
        let entry = to_low_sides.inf(&to_high_sides).max().max(0.0);
        let exit = to_low_sides.sup(&to_high_sides).min();
        (entry <= exit).then_some([entry, exit])
    }

    /// The cells whose centres are inside the rectangle, row by row.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let (x0, y0) = cell_of(self.low.add_scalar(CELL / 2.0));
        let (x1, y1) = cell_of(self.high.add_scalar(CELL / 2.0));
        (y0..y1).flat_map(move |y| (x0..x1).map(move |x| (x, y)))
    }
}
