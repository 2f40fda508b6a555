//! Finds the floor under the robot from the clouds of one sensor.
//!
//! The base frame may be at the axle, and the sensor may be mounted a little off its transform. So
//! the floor appears as a plane that is offset and tilted. That plane does not change as the robot
//! drives, while one cloud can mislead: a gentle ramp, or a pallet that fills the view, looks like
//! a floor. So one plane is kept for each of the robot's last places, and the estimate is the
//! plane that occurs most often.

use std::collections::VecDeque;

use nalgebra::{Matrix3, Rotation2, Vector2, Vector3};

use super::line::{Line, MIN_SEGMENT_POINTS, Segment};
use super::polar_grid::LowPoint;
use crate::grid::{Pose, normalize_angle};

/// The floor is looked for from this far below the base frame to this far above it.
const MAX_DEPTH_M: f32 = 0.6;
const MAX_ELEVATION_M: f32 = 0.04;
/// This is a mounting error of about 2.5°. A steeper plane is a ramp.
const MAX_TILT: f32 = 0.045;
/// Segments whose intercepts differ by less than this belong to the same plane.
const SAME_PLANE_M: f32 = 0.04;
/// A longer segment could bend onto a gentle ramp and still count as straight.
const MAX_SEGMENT_LENGTH_M: f32 = 0.9;
/// The slopes of the two halves of a straight segment differ by no more than this.
const MAX_BEND: f32 = 0.025;
/// The same floor gives planes that differ by no more than this from one cloud to another.
const REPEATABILITY_M: f32 = 0.015;
const REPEATABILITY_OF_TILT: f32 = 0.012;
/// A plane must be seen in at least this many sectors.
const MIN_SECTORS: usize = 5;
/// The robot is at a new place when it has driven or turned this far.
const NEW_PLACE_M: f64 = 0.25;
const NEW_PLACE_RAD: f64 = 0.5;
const REMEMBERED_PLACES: usize = 21;
/// A plane that was seen for less time than this gives way to a higher one. A simulated robot that
/// is dropped into its world sees the floor too low at first.
const MIN_STEADY_S: f64 = 1.0;

/// A plane whose heights are measured from the x-y plane of the base frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plane {
    /// The height under the sensor.
    pub height_m: f32,
    /// The rise for each metre along x and y.
    pub gradient: Vector2<f32>,
}

impl Plane {
    /// The height at a horizontal offset from the sensor.
    pub fn height_at(self, offset: Vector2<f32>) -> f32 {
        self.height_m + self.gradient.dot(&offset)
    }

    fn is_like(self, other: Self) -> bool {
        (self.height_m - other.height_m).abs() <= REPEATABILITY_M
            && (self.gradient - other.gradient).norm() <= REPEATABILITY_OF_TILT
    }

    fn rotated(self, angle: f64) -> Self {
        let gradient = Rotation2::new(angle as f32) * self.gradient;
        Self { gradient, ..self }
    }
}

/// A place at which the robot has been, and the lowest plane that it has seen steadily there.
#[derive(Clone, Copy)]
struct Place {
    robot: Pose,
    /// Its gradient is along the robot's own axes.
    plane: Plane,
    first_seen_s: f64,
    last_seen_s: f64,
}

#[derive(Clone, Default)]
pub(super) struct FloorEstimate {
    /// The newest is last.
    places: VecDeque<Place>,
}

impl FloorEstimate {
    /// Takes the low points of a cloud, with their heights above the plane of the base frame.
    pub fn update(&mut self, sectors: &[Vec<LowPoint>], robot: Pose, time_s: f64) {
        let Some(plane) = lowest_level_plane(sectors) else {
            return;
        };
        let new = Place {
            robot,
            plane: plane.rotated(-robot.yaw),
            first_seen_s: time_s,
            last_seen_s: time_s,
        };
        if let Some(old) = self.places.back_mut()
            && old.robot.position().distance(robot.position()) < NEW_PLACE_M
            && normalize_angle(old.robot.yaw - robot.yaw).abs() < NEW_PLACE_RAD
        {
            let rise_m = new.plane.height_m - old.plane.height_m;
            if rise_m.abs() <= SAME_PLANE_M {
                old.last_seen_s = time_s;
            } else if rise_m < 0.0 || old.last_seen_s - old.first_seen_s < MIN_STEADY_S {
                *old = new;
            }
            return;
        }
        if self.places.len() == REMEMBERED_PLACES {
            self.places.pop_front();
        }
        self.places.push_back(new);
    }

    /// The floor, with its gradient along the map's axes. `None` until a cloud has shown it.
    pub fn plane(&self, robot: Pose) -> Option<Plane> {
        let planes = || self.places.iter().map(|place| place.plane);
        let planes_like = |plane: Plane| planes().filter(move |other| other.is_like(plane));
        // Of several maxima, `max_by_key` gives the last, so the oldest plane wins a tie.
        let most_usual = planes()
            .rev()
            .max_by_key(|&plane| planes_like(plane).count())?;
        let count = planes_like(most_usual).count() as f32;
        let mut plane = Plane::default();
        for other in planes_like(most_usual) {
            plane.height_m += other.height_m / count;
            plane.gradient += other.gradient / count;
        }
        Some(plane.rotated(robot.yaw))
    }
}

/// Fits a plane to the nearest level segment of each sector. It uses the segments near the lower
/// quartile of their heights, so that a pallet or a few reflections do not decide it. `None` if too
/// few sectors agree, or if the plane is too steep.
fn lowest_level_plane(sectors: &[Vec<LowPoint>]) -> Option<Plane> {
    let mut segments: Vec<Segment> = sectors
        .iter()
        .filter_map(|sector| nearest_level_segment(sector))
        .collect();
    segments.sort_by(|a, b| a.line.intercept_m.total_cmp(&b.line.intercept_m));
    let height_m = segments.get(segments.len() / 4)?.line.intercept_m;
    segments.retain(|segment| (segment.line.intercept_m - height_m).abs() <= SAME_PLANE_M);
    if segments.len() < MIN_SECTORS {
        return None;
    }
    let plane = fit_plane(segments.iter().flat_map(|segment| segment.points))?;
    (plane.gradient.norm() <= MAX_TILT).then_some(plane)
}

/// The nearest segment of a sector that is low enough for the floor, if it is level. What lies
/// beyond a ramp is at another height, and so says nothing about the floor under the robot.
fn nearest_level_segment(sector: &[LowPoint]) -> Option<Segment<'_>> {
    let nearest = (0..sector.len())
        .filter_map(|first| Segment::longest(first_stretch(&sector[first..])))
        .find(|segment| {
            segment.line.intercept_m <= MAX_ELEVATION_M || segment.line.slope.abs() > MAX_TILT
        })?;
    let line = nearest.line;
    (line.slope.abs() <= MAX_TILT && line.intercept_m >= -MAX_DEPTH_M && !is_bent(nearest.points))
        .then_some(nearest)
}

/// Whether the two halves of a segment have different slopes, as at the foot of a ramp.
fn is_bent(points: &[LowPoint]) -> bool {
    let (near, far) = points.split_at(points.len() / 2);
    near.len() >= MIN_SEGMENT_POINTS
        && (Line::through(near).slope - Line::through(far).slope).abs() > MAX_BEND
}

/// The points within `MAX_SEGMENT_LENGTH_M` of the first, but no fewer than a segment needs.
fn first_stretch(points: &[LowPoint]) -> &[LowPoint] {
    let end_m = points[0].range_m + MAX_SEGMENT_LENGTH_M;
    let count = points.partition_point(|point| point.range_m <= end_m);
    &points[..count.max(MIN_SEGMENT_POINTS).min(points.len())]
}

/// The least-squares plane. `None` if the points lie along one line.
fn fit_plane<'a>(points: impl Iterator<Item = &'a LowPoint>) -> Option<Plane> {
    let mut normal_matrix = Matrix3::zeros();
    let mut right_side = Vector3::zeros();
    for point in points {
        let row = point.offset.push(1.0).cast::<f64>();
        normal_matrix += row * row.transpose();
        right_side += row * f64::from(point.height_m);
    }
    let solution = (normal_matrix.try_inverse()? * right_side).cast::<f32>();
    Some(Plane {
        height_m: solution.z,
        gradient: solution.xy(),
    })
}
