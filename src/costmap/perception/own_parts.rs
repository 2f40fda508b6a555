//! Tells the robot's own parts from obstacles, among the hits of one sensor within its padding.
//!
//! A hit within the padding is marked like any other, so that more padding never hides an obstacle.
//! But a post or a cable can stick out of the footprint too. It shows itself by moving with the
//! robot. From then on its hits are left out, and the marks that it has made are removed.

use nalgebra::{Isometry2, Point2, Vector2};
use rustc_hash::FxHashSet;

use crate::costmap::{HitFilter, SENSOR_SILENCE};
use crate::grid::Point;

/// Hits that are nearer to each other than this belong to one object.
const MAX_GAP_M: f64 = 0.08;
/// The hits on an object that moves with the robot scatter by up to this much.
const NOISE_M: f64 = 0.03;
/// An object is a part of the robot once it has moved this far with it.
const MIN_TRAVEL_M: f64 = 0.1;
/// An object whose diagonal is shorter than this is as slim as a post or a bracket.
const MAX_SLIM_OBJECT_SIZE_M: f64 = 0.15;
/// The positions of a trail are rounded to this.
const TRAIL_RESOLUTION_M: f64 = 0.02;

/// The places in the map at which a part of the robot was hit before it was recognised.
#[derive(Clone, Default)]
pub(crate) struct Trail(FxHashSet<[i64; 2]>);

impl Trail {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, point: Point) -> bool {
        self.0.contains(&Self::key(point))
    }

    pub(super) fn append(&mut self, other: &mut Self) {
        self.0.extend(other.0.drain());
    }

    fn key(point: Point) -> [i64; 2] {
        [point.x, point.y].map(|metres| (metres / TRAIL_RESOLUTION_M).floor() as i64)
    }
}

/// A rectangle in the robot's frame.
#[derive(Clone, Copy)]
struct Bounds {
    min: Point2<f64>,
    max: Point2<f64>,
}

impl Bounds {
    fn of(point: Point2<f64>) -> Self {
        Self {
            min: point,
            max: point,
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            min: self.min.inf(&other.min),
            max: self.max.sup(&other.max),
        }
    }

    /// The gap to another rectangle, along the axis on which it is larger.
    fn gap_to(self, other: Self) -> f64 {
        (self.min - other.max).sup(&(other.min - self.max)).max()
    }

    fn is_like(self, other: Self) -> bool {
        (self.min - other.min).amax() <= NOISE_M && (self.max - other.max).amax() <= NOISE_M
    }

    fn size(self) -> Vector2<f64> {
        self.max - self.min
    }

    fn centre(self) -> Point2<f64> {
        self.min + self.size() / 2.0
    }
}

/// The hits of one observation on one object near the robot.
struct Cluster {
    bounds: Bounds,
    /// False if the object reaches beyond the padding, as a wall beside the robot does.
    is_within_padding: bool,
    trail: Trail,
}

/// An object within the padding that has stayed at the same place relative to the robot.
#[derive(Clone)]
struct TrackedObject {
    bounds: Bounds,
    /// Where its centre was in the odometry frame when it was first seen.
    first_position: Point2<f64>,
    /// Where its centre was in the map when it was last seen.
    position: Point,
    /// For how long the sensor has been publishing without seeing it.
    unseen_for_s: f64,
    was_there_at_start: bool,
    is_own_part: bool,
    trail: Trail,
}

#[derive(Clone, Default)]
pub(super) struct OwnParts {
    objects: Vec<TrackedObject>,
    /// The time of the sensor's last observation. `None` before the first.
    last_time_s: Option<f64>,
}

impl OwnParts {
    /// Follows the objects within the padding. Returns the trail of those that have now shown
    /// themselves to be parts of the robot.
    pub fn update(&mut self, filter: &HitFilter) -> Trail {
        let observation = filter.observation;
        let time_s = observation.time;
        // A correction of localisation would make a real obstacle seem to move with the robot.
        let odom_from_robot = observation
            .robot_in_odom
            .unwrap_or(observation.robot)
            .isometry();
        // A silent sensor forgets nothing, or its known parts would hold the robot afterwards.
        let interval_s = time_s - self.last_time_s.unwrap_or(time_s);
        if (0.0..SENSOR_SILENCE).contains(&interval_s) {
            for object in &mut self.objects {
                object.unseen_for_s += interval_s;
            }
        }
        self.objects
            .retain(|object| object.unseen_for_s <= SENSOR_SILENCE);
        for mut cluster in clusters_near_robot(filter) {
            let centre = observation.robot.isometry() * cluster.bounds.centre();
            let position = Point::new(centre.x, centre.y);
            let is_tracked = |object: &&mut TrackedObject| object.bounds.is_like(cluster.bounds);
            if let Some(object) = self.objects.iter_mut().find(is_tracked) {
                object.position = position;
                object.unseen_for_s = 0.0;
                if cluster.is_within_padding && !object.is_own_part {
                    object.trail.append(&mut cluster.trail);
                    object.is_own_part = object.travel_m(&odom_from_robot) >= MIN_TRAVEL_M;
                }
            } else if cluster.is_within_padding {
                self.objects.push(TrackedObject {
                    bounds: cluster.bounds,
                    first_position: odom_from_robot * cluster.bounds.centre(),
                    position,
                    unseen_for_s: 0.0,
                    was_there_at_start: self.last_time_s.is_none(),
                    is_own_part: false,
                    trail: cluster.trail,
                });
            }
        }
        self.last_time_s = Some(time_s);
        self.take_trail()
    }

    /// Whether a point of the map is on a slim object that was in the sensor's first message.
    pub fn has_slim_object_at(&self, point: Point) -> bool {
        let mut slim_objects = self
            .objects
            .iter()
            .filter(|object| object.may_be_accepted());
        slim_objects.any(|object| object.position.distance(point) <= MAX_SLIM_OBJECT_SIZE_M)
    }

    /// Takes the slim objects that were in the sensor's first message for parts of the robot, and
    /// returns their trail. If such parts block the start, the robot cannot drive the distance that
    /// would identify them.
    pub fn accept_slim_objects(&mut self) -> Trail {
        for object in &mut self.objects {
            object.is_own_part |= object.may_be_accepted();
        }
        self.take_trail()
    }

    fn take_trail(&mut self) -> Trail {
        let mut trail = Trail::default();
        for part in self.objects.iter_mut().filter(|object| object.is_own_part) {
            trail.append(&mut part.trail);
        }
        trail
    }

    /// Whether a point in the robot's frame is on a known part of the robot.
    pub fn contains(&self, point: Point2<f64>) -> bool {
        let mut parts = self.objects.iter().filter(|object| object.is_own_part);
        parts.any(|part| part.bounds.gap_to(Bounds::of(point)) <= NOISE_M)
    }
}

impl TrackedObject {
    fn may_be_accepted(&self) -> bool {
        self.was_there_at_start && self.bounds.size().norm() <= MAX_SLIM_OBJECT_SIZE_M
    }

    fn travel_m(&self, odom_from_robot: &Isometry2<f64>) -> f64 {
        (odom_from_robot * self.bounds.centre() - self.first_position).norm()
    }
}

/// Groups the hits that would be marked within the padding, or just outside it.
fn clusters_near_robot(filter: &HitFilter) -> Vec<Cluster> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for point in filter.marked_points() {
        let distance_m = filter.distance_to_padded_robot(point);
        if distance_m > NOISE_M + MAX_GAP_M {
            continue;
        }
        let mut merged = Cluster {
            bounds: Bounds::of(filter.in_robot_frame(point)),
            is_within_padding: distance_m <= NOISE_M,
            trail: Trail([Trail::key(point)].into_iter().collect()),
        };
        let hit = merged.bounds;
        for mut cluster in clusters.extract_if(.., |old| old.bounds.gap_to(hit) <= MAX_GAP_M) {
            cluster.bounds = cluster.bounds.union(merged.bounds);
            cluster.is_within_padding &= merged.is_within_padding;
            cluster.trail.append(&mut merged.trail);
            merged = cluster;
        }
        clusters.push(merged);
    }
    clusters
}
