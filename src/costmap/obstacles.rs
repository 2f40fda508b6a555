//! The marks that laser scans leave.

use std::collections::HashMap;

use nalgebra::{Isometry3, Point2, Point3};

use crate::grid::{Cell, Geometry, Point, Pose, Rect, walk};
use crate::params::Params;

/// A sensor that sends nothing for this many seconds has fallen silent.
pub(crate) const SENSOR_SILENCE: f64 = 2.0;

/// The slack keeps the hits of a level sensor that sits exactly at a limit.
pub(crate) fn obstacle_heights(params: &Params) -> std::ops::RangeInclusive<f64> {
    params.min_obstacle_height - 1e-3..=params.max_obstacle_height + 1e-3
}

/// One sweep of a laser, with the poses at its time.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// Tells sensors apart.
    pub sensor: usize,
    /// Seconds.
    pub time: f64,
    /// In three dimensions, so that a tilted or upside-down sensor is right.
    pub map_from_sensor: Isometry3<f64>,
    /// Hits under the robot are ignored.
    pub robot: Pose,
    /// The first beam's angle.
    pub angle_min: f64,
    /// The angle from each beam to the next.
    pub angle_increment: f64,
    /// The least valid range.
    pub range_min: f64,
    /// The greatest valid range.
    pub range_max: f64,
    /// As in REP 117.
    pub ranges: Vec<f32>,
}

impl Scan {
    /// The direction of each beam in the sensor's frame, and its range, which is infinite where
    /// nothing is in sight. NaN, -inf and values outside the limits say nothing about free space.
    fn beams(&self) -> impl Iterator<Item = (Point3<f64>, f64)> {
        self.ranges.iter().enumerate().filter_map(|(i, &range)| {
            let range = f64::from(range);
            let (sin, cos) = (self.angle_min + i as f64 * self.angle_increment).sin_cos();
            let valid = range == f64::INFINITY || (self.range_min..=self.range_max).contains(&range);
            valid.then_some((Point3::new(cos, sin, 0.0), range))
        })
    }
}

#[derive(Clone, Copy)]
struct Mark {
    sensor: usize,
    /// On that sensor's `alive_for` clock.
    seen_at: f64,
    scan_number: u64,
}

#[derive(Default)]
struct Sensor {
    last_scan: f64,
    last_number: u64,
    /// Stands still while the sensor is silent, so that its marks do not expire unseen.
    alive_for: f64,
}

#[derive(Default)]
pub(super) struct Obstacles {
    marks: HashMap<Cell, Mark>,
    sensors: HashMap<usize, Sensor>,
    scans: u64,
}

impl Obstacles {
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.marks.keys().copied()
    }

    /// Takes in a scan, and returns the cells that gained (true) or lost (false) a mark.
    /// `is_marked` is a quicker answer than the hash map's, for the many cells under the beams.
    pub fn observe(
        &mut self,
        scan: &Scan,
        geometry: &Geometry,
        params: &Params,
        is_marked: impl Fn(Cell) -> bool,
    ) -> Vec<(Cell, bool)> {
        self.scans += 1;
        let sensor = self.sensors.entry(scan.sensor).or_default();
        let gap = scan.time - std::mem::replace(&mut sensor.last_scan, scan.time);
        if (0.0..=SENSOR_SILENCE).contains(&gap) {
            sensor.alive_for += gap;
        }
        sensor.last_number = self.scans;
        let fresh = Mark { sensor: scan.sensor, seen_at: sensor.alive_for, scan_number: self.scans };

        let robot_from_map = scan.robot.isometry().inverse();
        let under_robot = |p: Point| params.robot_covers(robot_from_map * Point2::new(p.x, p.y));
        let heights = obstacle_heights(params);
        let mut changes = Vec::new();

        // Marking comes first, so that no beam clears the hit of the beam beside it.
        for (direction, range) in scan.beams() {
            let hit = scan.map_from_sensor * (direction * range);
            let spot = Point::new(hit.x, hit.y);
            if (params.obstacle_min_range..=params.obstacle_max_range).contains(&range)
                && heights.contains(&hit.z)
                && !under_robot(spot)
                && let Some(cell) = geometry.cell_at(spot)
                && self.marks.insert(cell, fresh).is_none()
            {
                changes.push((cell, true));
            }
        }

        // What a live sensor sees now stays, even if another looks over it.
        let in_sight = |mark: &Mark| {
            let sensor = &self.sensors[&mark.sensor];
            mark.scan_number == sensor.last_number && scan.time - sensor.last_scan <= SENSOR_SILENCE
        };
        let mut clear = |cell: Cell| {
            if geometry.contains(cell)
                && is_marked(cell)
                && self.marks.get(&cell).is_some_and(|m| !in_sight(m))
            {
                self.marks.remove(&cell);
                changes.push((cell, false));
            }
            true
        };
        let eye = scan.map_from_sensor * Point3::origin();
        for (direction, range) in scan.beams() {
            let end =
                scan.map_from_sensor * (direction * range.min(scan.range_max).min(params.raytrace_max_range));
            if heights.contains(&eye.z) || heights.contains(&end.z) {
                let [from, to] = [eye, end].map(|point| geometry.grid_point(Point::new(point.x, point.y)));
                walk(from, to, |cell, _| clear(cell));
            }
        }
        if let Some(centre) = geometry.cell_at(scan.robot.position()) {
            let reach = (params.circumscribed_radius() / geometry.resolution()).ceil() as usize;
            for cell in Rect::of(centre).grown(reach, geometry.bounds()).cells() {
                if is_marked(cell) && under_robot(geometry.world_point(cell.centre())) {
                    clear(cell);
                }
            }
        }

        // This looks at every mark, but their lifetime also bounds how many there are.
        if params.obstacle_lifetime > 0.0 {
            let expired = self.marks.extract_if(|_, mark| {
                mark.sensor == fresh.sensor && fresh.seen_at - mark.seen_at > params.obstacle_lifetime
            });
            changes.extend(expired.map(|(cell, _)| (cell, false)));
        }
        changes
    }

    pub fn remove_where(&mut self, chosen: impl Fn(Cell) -> bool) -> Vec<(Cell, bool)> {
        self.marks.extract_if(|&cell, _| chosen(cell)).map(|(cell, _)| (cell, false)).collect()
    }

    /// Keeps the marks where they are in the world when the map moves or grows.
    pub fn move_between(&mut self, old: &Geometry, new: &Geometry) {
        let moved = |(cell, mark): (Cell, Mark)| Some((new.cell_at(old.world_point(cell.centre()))?, mark));
        self.marks = self.marks.drain().filter_map(moved).collect();
    }
}
