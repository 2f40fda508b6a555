//! Continuous collision checking of the footprint along a path, and the cost of being at a pose.
//!
//! A path is checked in *sections* of a few steps, by recursive bisection. The area that a convex
//! part of the footprint sweeps along a section lies inside the convex hull of that part at the two
//! end poses, grown by the greatest deviation from straight motion between them. If no such hull
//! touches an obstacle cell, the section is clear. Otherwise each half is checked, until a pose
//! itself collides, or until the section turns so little that the hull equals the swept area.
//!
//! Far from obstacles, one look-up in the distance field replaces all of this.

use std::cell::RefCell;
use std::sync::Arc;

use nalgebra::Vector2;

use super::distance_field::DistanceField;
use super::grid_footprint::{ConvexPart, GridFootprint};
use super::grid_pose::GridPose;
use super::motion_primitives::TimeDirection;
use crate::costmap::Costmap;
use crate::costmap::cost::{CostModel, LineCost};
use crate::grid::{Cell, GridPoint};
use crate::params::TravelSettings;

/// The number of steps in a section before any bisection.
const SECTION_STEPS: usize = 8;
/// A step is not bisected if its turn moves no point of the footprint by this many cells.
const BISECTION_TOLERANCE: f64 = 0.01;
/// Planned paths stay this many cells from obstacle cells, so that rounding never makes them touch.
const ROUNDING_MARGIN: f64 = 1e-6;
/// A corner of the footprint that is nearer than this to an obstacle adds cost.
const PROXIMITY_RANGE_M: f64 = 0.2;
/// The same range for a checker that keeps extra clearance, and the weight of its cost.
const EXTRA_CLEARANCE_RANGE_M: f64 = 0.35;
const EXTRA_CLEARANCE_WEIGHT: f64 = 10.0;
/// The most by which the distance field overestimates the distance from a point to the square of an
/// obstacle cell. Each end of that distance is up to 0.71 cells from the centre of its cell.
const MAX_OVERESTIMATE: f64 = 1.5;
/// The most by which the distance field underestimates that distance. The point is up to 0.71 cells
/// from the centre of its cell, and an obstacle's square extends at least 0.5 from its own centre.
const MAX_UNDERESTIMATE: f64 = 0.21;
/// A pose is in open space if obstacles are more than this many cells beyond the circumscribed
/// circle.
const OPEN_SPACE_MARGIN: f64 = 4.0;
/// The distance field extends this many cells beyond the largest clearance that a pose is tested
/// for.
const DISTANCE_FIELD_SLACK: f64 = 2.0;
/// An edge is parallel to the grid's rows if the x component of its unit normal is at most this.
const PARALLEL_TOLERANCE: f64 = 1e-9;

/// Everything apart from the costmap that a checker's answers depend on.
#[derive(Clone, PartialEq)]
pub(super) struct CheckerSettings {
    travel: TravelSettings,
    /// What is added to the robot's `footprint_padding`.
    extra_padding_m: f64,
    /// A corner of the footprint that is nearer than this to an obstacle adds cost.
    proximity_range_m: f64,
    /// What touching an obstacle would add to the cost per cell.
    proximity_weight: f64,
    /// The margin in cells for the tests that decide a collision: of a single pose, and of a step
    /// that is not bisected further. A negative margin allows a slight overlap.
    collision_margin: f64,
}

impl CheckerSettings {
    fn new(travel: &TravelSettings) -> Self {
        Self {
            travel: travel.clone(),
            extra_padding_m: 0.0,
            proximity_range_m: PROXIMITY_RANGE_M,
            proximity_weight: travel.cost_travel_multiplier,
            collision_margin: ROUNDING_MARGIN,
        }
    }
}

pub(crate) struct CollisionChecker<'a> {
    pub(super) costmap: &'a Costmap,
    pub(super) footprint: Arc<GridFootprint>,
    pub(super) distance_field: DistanceField<'a>,
    pub(super) settings: CheckerSettings,
    line_costs: LineCost<'a>,
    /// The settings' `proximity_range_m` in cells.
    proximity_range: f64,
    /// A buffer that `hull_touches_obstacle` reuses, to avoid allocation.
    hull_edges: RefCell<Vec<HullEdge>>,
}

impl<'a> CollisionChecker<'a> {
    /// A checker for planning. It treats borderline cases as collisions.
    pub fn new(costmap: &'a Costmap, travel: &TravelSettings) -> Self {
        Self::with_margin(costmap, travel, 0.0)
    }

    /// Like `new`, for a robot whose padding is greater by `margin_m`.
    pub fn with_margin(costmap: &'a Costmap, travel: &TravelSettings, margin_m: f64) -> Self {
        let settings = CheckerSettings {
            extra_padding_m: margin_m,
            ..CheckerSettings::new(travel)
        };
        Self::with_settings(costmap, settings)
    }

    /// Like `new`, with a much higher cost for being near to an obstacle. The same poses fit.
    pub fn with_extra_clearance(costmap: &'a Costmap, travel: &TravelSettings) -> Self {
        let settings = CheckerSettings {
            proximity_range_m: EXTRA_CLEARANCE_RANGE_M,
            proximity_weight: EXTRA_CLEARANCE_WEIGHT.max(travel.cost_travel_multiplier),
            ..CheckerSettings::new(travel)
        };
        Self::with_settings(costmap, settings)
    }

    fn with_settings(costmap: &'a Costmap, settings: CheckerSettings) -> Self {
        let resolution = costmap.geometry().resolution();
        let footprint = GridFootprint::shared(costmap, settings.extra_padding_m);
        let proximity_range = settings.proximity_range_m / resolution;
        let max_distance = footprint.circumscribed_radius
            + DISTANCE_FIELD_SLACK
            + proximity_range.max(OPEN_SPACE_MARGIN);
        let travel = &settings.travel;
        Self {
            costmap,
            footprint,
            distance_field: DistanceField::new(costmap, travel.allow_unknown, max_distance),
            line_costs: LineCost::new(costmap, CostModel::new(travel)),
            settings,
            proximity_range,
            hull_edges: RefCell::default(),
        }
    }

    /// A checker for existing paths. It treats borderline cases as clear, so that a path that has
    /// just been planned always passes.
    pub(super) fn lenient(mut self) -> Self {
        self.settings.collision_margin = -2.0 * BISECTION_TOLERANCE;
        self
    }

    /// A checker that is as strict as this one, for the robot's body without its padding.
    pub fn without_padding(&self) -> Self {
        let settings = CheckerSettings {
            extra_padding_m: -self.costmap.robot_shape().footprint_padding,
            ..self.settings.clone()
        };
        Self::with_settings(self.costmap, settings)
    }

    /// The radius of the largest circle inside the footprint, in metres.
    pub fn inscribed_radius(&self) -> f64 {
        self.footprint.inscribed_radius * self.costmap.geometry().resolution()
    }

    /// The position of the footprint's incentre when the robot is at `pose`.
    pub fn incentre_at(&self, pose: &GridPose) -> GridPoint {
        pose.transform_point(self.footprint.incentre)
    }

    /// The distance in cells from the centre of `cell` to the centre of the nearest obstacle cell.
    pub fn clearance(&self, cell: Cell) -> f64 {
        self.distance_field.distance(cell.centre())
    }

    /// Whether the footprint at `pose` touches no obstacle cell.
    pub fn fits(&self, pose: &GridPose) -> bool {
        let clearance = self.incentre_clearance(pose);
        if clearance > self.footprint.circumscribed_radius + MAX_OVERESTIMATE {
            return true;
        }
        self.may_fit_inscribed_circle(clearance)
            && !self.sweep_touches_obstacle(pose, pose, pose, self.settings.collision_margin)
    }

    /// Whether the footprint touches no obstacle cell, at the poses of `path` or between them. The
    /// path must not be empty.
    pub fn is_clear(&self, path: &[GridPose]) -> bool {
        // A path of a single pose is checked as one section too.
        let step_count = path.len().max(2) - 1;
        (0..step_count).step_by(SECTION_STEPS).all(|first| {
            let end = path.len().min(first + SECTION_STEPS + 1);
            self.is_section_clear(&path[first..end])
        })
    }

    /// Whether the one-way zones allow the robot's origin to move along `path`. With
    /// `TimeDirection::Backward`, the robot drives from the last pose to the first.
    pub(super) fn obeys_one_way(&self, path: &[GridPose], direction: TimeDirection) -> bool {
        let Some(one_way) = self.costmap.one_way() else {
            return true;
        };
        let geometry = self.costmap.geometry();
        let is_allowed = |step: &[GridPose]| match direction {
            TimeDirection::Forward => one_way.allows(step[0].at, step[1].at),
            TimeDirection::Backward => one_way.allows(step[1].at, step[0].at),
        };
        path.iter().all(|pose| geometry.covers(pose.at)) && path.windows(2).all(is_allowed)
    }

    /// Whether the robot can turn around at `pose` and move a little, without touching an obstacle.
    pub(super) fn is_in_open_space(&self, pose: &GridPose) -> bool {
        self.incentre_clearance(pose) > self.footprint.circumscribed_radius + OPEN_SPACE_MARGIN
    }

    /// The cost of driving one cell's length at `pose`: the costmap's cost under the robot's
    /// origin, plus a cost for being near an obstacle.
    ///
    /// The cost is infinite only where the footprint cannot fit or the origin is off the map. A
    /// finite cost does not prove that the footprint fits.
    #[inline]
    pub(super) fn cost_per_cell(&self, pose: &GridPose) -> f64 {
        let footprint = &self.footprint;
        let clearance = self.incentre_clearance(pose);
        if !(self.may_fit_inscribed_circle(clearance) && self.costmap.geometry().covers(pose.at)) {
            return f64::INFINITY;
        }
        // With a cell to spare for the grid's rounding, every corner is beyond the proximity range.
        if clearance > footprint.circumscribed_radius + self.proximity_range + 1.0 {
            return self.costmap_cost(pose.at);
        }
        let corners = footprint.outermost_corners.iter();
        let corner_clearance = self
            .distance_field
            .least_distance(corners.map(|&corner| pose.transform_point(corner)));
        // This rejects most poses that collide, far more cheaply than `fits` does.
        if corner_clearance == 0.0 {
            return f64::INFINITY;
        }
        let least_clearance = corner_clearance.min(clearance - footprint.inscribed_radius);
        self.costmap_cost(pose.at) + self.proximity_cost(least_clearance)
    }

    /// The cost per cell for the inscribed circle alone, centred on `incentre`. This estimates
    /// `cost_per_cell` at the best heading. The cost is infinite where the circle cannot fit.
    #[inline]
    pub(super) fn inscribed_circle_cost(&self, incentre: GridPoint) -> f64 {
        let clearance = self.distance_field.distance(incentre);
        if self.may_fit_inscribed_circle(clearance) {
            self.costmap_cost(incentre)
                + self.proximity_cost(clearance - self.footprint.inscribed_radius)
        } else {
            f64::INFINITY
        }
    }

    /// The value of the distance field at the footprint's incentre.
    #[inline]
    fn incentre_clearance(&self, pose: &GridPose) -> f64 {
        self.distance_field.distance(self.incentre_at(pose))
    }

    /// Returns false only if the inscribed circle cannot fit anywhere in a cell with this
    /// `clearance`. At the distance field's maximum, the true clearance may be any larger value.
    fn may_fit_inscribed_circle(&self, clearance: f64) -> bool {
        let needed =
            self.footprint.inscribed_radius - MAX_UNDERESTIMATE + self.settings.collision_margin;
        clearance > 0.0
            && (clearance > needed || clearance >= self.distance_field.max_distance as f64)
    }

    /// The cost per cell that the costmap gives to a point on the map. The cost is always finite.
    #[inline]
    fn costmap_cost(&self, point: GridPoint) -> f64 {
        self.line_costs
            .finite_price(Cell::new(point.x as i32, point.y as i32))
    }

    /// The extra cost per cell when the footprint is `clearance` cells from the centre of an
    /// obstacle cell. The cost falls quadratically with the gap, and is 0 beyond the proximity
    /// range.
    fn proximity_cost(&self, clearance: f64) -> f64 {
        let gap_to_cell_edge = clearance - 0.5;
        let proximity = (1.0 - gap_to_cell_edge / self.proximity_range).clamp(0.0, 1.0);
        self.settings.proximity_weight * proximity.powi(2)
    }

    /// The recursive bisection that the module's header describes.
    fn is_section_clear(&self, section: &[GridPose]) -> bool {
        let first = &section[0];
        let last = &section[section.len() - 1];
        let turn: f64 = section
            .windows(2)
            .map(|step| step[0].turn_to(&step[1]))
            .sum();
        let deviation = self.max_deviation(section, turn);
        if self.is_far_from_obstacles(first, last, deviation) {
            return true;
        }

        let is_single_step = section.len() <= 2;
        let half = section.len() / 2;
        let middle = if is_single_step {
            first.halfway_to(last)
        } else {
            section[half]
        };
        if is_single_step && turn.abs() * self.footprint.radius_from_origin < BISECTION_TOLERANCE {
            let margin = deviation + self.settings.collision_margin;
            return !self.sweep_touches_obstacle(first, &middle, last, margin);
        }
        if !self.sweep_touches_obstacle(first, &middle, last, deviation + ROUNDING_MARGIN) {
            return true;
        }
        if !(self.fits(last) && self.fits(&middle)) {
            return false;
        }
        if is_single_step {
            self.is_section_clear(&[*first, middle]) && self.is_section_clear(&[middle, *last])
        } else {
            self.is_section_clear(&section[..=half]) && self.is_section_clear(&section[half..])
        }
    }

    /// Whether one circle without obstacles contains all that the footprint sweeps in a section.
    fn is_far_from_obstacles(&self, first: &GridPose, last: &GridPose, deviation: f64) -> bool {
        let first_incentre = self.incentre_at(first);
        let last_incentre = self.incentre_at(last);
        let centre = nalgebra::center(&first_incentre, &last_incentre);
        let half_length = (last_incentre - first_incentre).norm() / 2.0;
        let radius = self.footprint.circumscribed_radius + half_length + deviation;
        self.distance_field.distance(centre) > radius + MAX_OVERESTIMATE
    }

    /// An upper bound on how far any point of the footprint leaves the straight line between its
    /// own positions at the two ends of `section`. The section turns by `turn` in total.
    fn max_deviation(&self, section: &[GridPose], turn: f64) -> f64 {
        // The poses are compared with a motion of constant velocity and constant rate of turn.
        let step_count = (section.len() - 1) as f64;
        let mean_shift = (section[section.len() - 1].at - section[0].at) / step_count;
        let mean_turn = turn / step_count;
        let mut position_error = Vector2::zeros();
        let mut yaw_error = 0.0;
        let mut max_squared_position_error: f64 = 0.0;
        let mut max_yaw_error: f64 = 0.0;
        for step in section.windows(2) {
            position_error = position_error + (step[1].at - step[0].at) - mean_shift;
            yaw_error = yaw_error + step[0].turn_to(&step[1]) - mean_turn;
            max_squared_position_error =
                max_squared_position_error.max(position_error.norm_squared());
            max_yaw_error = max_yaw_error.max(yaw_error.abs());
        }
        // In that uniform motion, a point at radius 1 leaves its chord by at most this much.
        let sagitta = turn * turn / 8.0;
        max_squared_position_error.sqrt()
            + self.footprint.radius_from_origin * (max_yaw_error + sagitta)
    }

    /// Whether the `SweptHull` of any part of the footprint touches an obstacle cell.
    fn sweep_touches_obstacle(
        &self,
        from: &GridPose,
        middle: &GridPose,
        to: &GridPose,
        margin: f64,
    ) -> bool {
        self.footprint.parts.iter().any(|part| {
            self.hull_touches_obstacle(&SweptHull {
                part,
                from,
                middle,
                to,
                margin,
            })
        })
    }

    /// Tests the hull's bounding box first, and then the hull itself, one row of cells at a time.
    fn hull_touches_obstacle(&self, hull: &SweptHull) -> bool {
        let x_axis = Vector2::x();
        let y_axis = Vector2::y();
        let box_min = GridPoint::new(-hull.support(-x_axis), -hull.support(-y_axis));
        let box_max = GridPoint::new(hull.support(x_axis), hull.support(y_axis));
        let geometry = self.costmap.geometry();
        if !(geometry.covers(box_min) && geometry.covers(box_max)) {
            return true;
        }
        let field = &self.distance_field;
        let min_x = box_min.x as usize;
        let max_x = box_max.x as usize;
        let mut rows_with_obstacles = (box_min.y as usize..=box_max.y as usize)
            .filter(|&y| field.has_obstacle_in_row(y, min_x, max_x))
            .peekable();
        if rows_with_obstacles.peek().is_none() {
            return false;
        }

        let mut edges = self.hull_edges.borrow_mut();
        edges.clear();
        // With chained iterators, `for_each` is much faster than `extend`.
        hull.edges().for_each(|edge| edges.push(edge));
        rows_with_obstacles.any(|y| {
            let mut first_x = min_x as f64;
            let mut last_x = max_x as f64;
            for edge in edges.iter() {
                let x = edge.offset + edge.slope * y as f64;
                if edge.is_right_edge {
                    last_x = last_x.min(x);
                } else {
                    first_x = first_x.max(x);
                }
            }
            first_x <= last_x
                && field.has_obstacle_in_row(y, first_x.ceil() as usize, last_x as usize)
        })
    }
}

/// A convex polygon around one part of the footprint at the two poses `from` and `to`, grown by
/// `margin` cells.
struct SweptHull<'a> {
    part: &'a ConvexPart,
    from: &'a GridPose,
    /// A pose between the other two. It gives the directions of the polygon's edges.
    middle: &'a GridPose,
    to: &'a GridPose,
    margin: f64,
}

impl SweptHull<'_> {
    /// How far the hull extends along a unit vector `direction`, in the grid's frame.
    #[inline]
    fn support(&self, direction: Vector2<f64>) -> f64 {
        let support_at = |pose: &GridPose| {
            pose.at.coords.dot(&direction) + self.part.support(pose.rotate_to_robot(direction))
        };
        support_at(self.from).max(support_at(self.to)) + self.margin
    }

    /// The hull has an edge parallel to each edge of the part at the middle pose, and two edges
    /// parallel to the motion. Edges parallel to the rows are left out: the bounding box has them.
    #[inline]
    fn edges(&self) -> impl Iterator<Item = HullEdge> {
        let part_normals = self
            .part
            .normals
            .iter()
            .map(|&normal| self.middle.rotate_to_grid(normal));
        let motion_normals = (self.to.at - self.from.at)
            .try_normalize(0.0)
            .map(|motion| Vector2::new(motion.y, -motion.x))
            .into_iter()
            .flat_map(|normal| [normal, -normal]);
        part_normals
            .chain(motion_normals)
            .filter(|normal| normal.x.abs() > PARALLEL_TOLERANCE)
            .map(|normal| {
                // The corner of a cell that crosses the edge first, projected onto the normal,
                // relative to the cell's lower left corner.
                let innermost_corner = normal.x.min(0.0) + normal.y.min(0.0);
                HullEdge {
                    is_right_edge: normal.x > 0.0,
                    offset: (self.support(normal) - innermost_corner) / normal.x,
                    slope: -normal.y / normal.x,
                }
            })
    }
}

/// One edge of a `SweptHull`, as a bound on the columns of the cells that touch the hull. In row
/// `y` the bound is `offset + slope * y`.
struct HullEdge {
    /// A right edge gives an upper bound, and a left edge gives a lower bound.
    is_right_edge: bool,
    offset: f64,
    slope: f64,
}
