//! Knows the true world and what the engine was sent, and says when a rule is broken.

use std::collections::VecDeque;

use nalgebra::{Rotation2, Vector3};

use super::camera::{CAMERA_HEIGHT, FLOOR_MARGIN};
use super::client::Delivery;
use super::floor::{Area, CELL, Cell, Floor, Xy, cell_of};
use super::mission::{MARKING_RANGE, Mission, Mode, PADDING, RADIUS, STEP, SURELY_SHUT, Trouble};
use super::robot::{Beam, Placement, Robot};
use crate::reference::driving::turn;

/// The stop rule, in seconds.
const REACTION: f64 = 0.2 - 1e-6;
/// The defaults.
const TRANSFORM_TOLERANCE: f64 = 0.3;
const MAX_POSE_AGE: f64 = 2.0;
/// After a wrong pose, the robot needs this long to get back to its path.
const JUMP_LASTS: f64 = 3.0;

const LIDAR: usize = 0;
const CAMERA: usize = 1;

pub type Verdict = Result<(), String>;

/// The hits of a scan that count as obstacles, where the engine must have put them.
struct Sighting {
    /// When it had both the scan and its transform.
    at: f64,
    hits: Vec<Xy>,
}

pub struct Judge<'a> {
    mission: &'a Mission,
    /// A hit may be this near the body's core: the padded radius, less what two cells can round away.
    closest: f64,
    /// The first poses may be the robot's way out from beside an obstacle.
    escape_poses: usize,
    /// Since when each solid cell has been on the map or seen.
    known_since: Vec<f64>,
    mapped_since: Vec<f64>,
    /// By sensor.
    sightings: [VecDeque<Sighting>; 2],
    zones: Vec<(f64, Area)>,
    /// The time at which the pose that the engine last got was measured.
    last_pose: f64,
    last_jump: f64,
    /// When the robot's path was asked for, if by a tree.
    asked_at: f64,
    standing_since: Option<f64>,
    tree_failures: usize,
    pub contacts_after_a_jump: usize,
    pub contacts_with_the_unseen: usize,
}

impl<'a> Judge<'a> {
    pub fn new(mission: &'a Mission) -> Self {
        let has_shape = mission.chassis.has_shape();
        let radius = if has_shape {
            0.0
        } else {
            mission.number("robot_radius", RADIUS)
        };
        let mut judge = Self {
            mission,
            closest: radius + mission.number("footprint_padding", PADDING) - 1.5 * CELL,
            escape_poses: if has_shape { 24 } else { 12 },
            known_since: vec![f64::INFINITY; mission.building.cells().count()],
            mapped_since: vec![f64::INFINITY; mission.building.cells().count()],
            sightings: Default::default(),
            zones: Vec::new(),
            last_pose: 0.0,
            last_jump: f64::NEG_INFINITY,
            asked_at: 0.0,
            standing_since: None,
            tree_failures: 0,
            contacts_after_a_jump: 0,
            contacts_with_the_unseen: 0,
        };
        if !mission.has(Trouble::Slam) {
            judge.note_map(0.0, &mission.building);
        }
        judge
    }

    /// The building's walls are on the map wherever `known` is solid.
    pub fn note_map(&mut self, time: f64, known: &Floor) {
        for (cell, (since, mapped)) in known
            .cells()
            .zip(self.known_since.iter_mut().zip(&mut self.mapped_since))
        {
            if known.is_solid(cell) && self.mission.building.is_solid(cell) {
                (*since, *mapped) = (since.min(time), mapped.min(time));
            }
        }
    }

    /// What is not solid in `floor` has gone, or the engine was told to forget it.
    pub fn keep_only(&mut self, floor: &Floor) {
        let gone = floor
            .cells()
            .zip(&mut self.known_since)
            .filter(|(cell, _)| !floor.is_solid(*cell));
        gone.for_each(|(_, since)| *since = f64::INFINITY);
    }

    pub fn note_clearing(&mut self) {
        self.keep_only(&self.mission.building);
        self.sightings = Default::default();
    }

    pub fn note_pose(&mut self, measured_at: f64) {
        if measured_at - std::mem::replace(&mut self.last_pose, measured_at) > 1.5 * STEP {
            // The engine now places the last readings of the gap, by poses that it has to guess.
            self.sightings = Default::default();
        }
    }

    pub fn note_jump(&mut self, time: f64) {
        self.last_jump = time;
    }

    pub fn note_zone(&mut self, time: f64, zone: Area) {
        self.zones.push((time, zone));
    }

    /// The engine now has the scan, and the pose at which it believes that was taken.
    pub fn note_scan(&mut self, time: f64, belief: Placement, beams: &[Beam]) {
        let in_range = beams
            .iter()
            .enumerate()
            .filter(|(_, beam)| beam.0 < MARKING_RANGE - 0.01);
        self.note_hits(
            time,
            LIDAR,
            belief,
            in_range
                .map(|(index, &(range, cell))| (belief.lidar() + belief.beam(index) * range, cell)),
        );
    }

    /// The same for a depth image, which was taken in `floor`.
    pub fn note_image(
        &mut self,
        time: f64,
        [truth, belief]: [Placement; 2],
        points: &[Vector3<f64>],
        floor: &Floor,
    ) {
        let place =
            |from: Placement, point: &Vector3<f64>| from.at + Rotation2::new(from.yaw) * point.xy();
        let counts = |point: &&Vector3<f64>| {
            point.norm() < MARKING_RANGE - 0.01 && CAMERA_HEIGHT + point.z > FLOOR_MARGIN + 0.001
        };
        let hit = |point| {
            (
                place(belief, point),
                Some(cell_of(place(truth, point))).filter(|&cell| floor.is_solid(cell)),
            )
        };
        self.note_hits(time, CAMERA, belief, points.iter().filter(counts).map(hit));
    }

    fn note_hits(
        &mut self,
        time: f64,
        sensor: usize,
        belief: Placement,
        all: impl Iterator<Item = (Xy, Option<Cell>)>,
    ) {
        let mut hits: Vec<Xy> = Vec::new();
        // Those under the padded robot are taken for its own parts.
        let (gap, corner) = (
            self.mission.chassis.squared_gap(belief),
            if self.mission.chassis.has_shape() {
                0.09
            } else {
                0.0
            },
        );
        for (hit, cell) in
            all.filter(|(hit, _)| gap(*hit).sqrt() > self.closest + 1.5 * CELL + 0.03 + corner)
        {
            hits.extend(
                hits.last()
                    .is_none_or(|last| (last - hit).norm() > 0.02)
                    .then_some(hit),
            );
            if let Some(index) = cell.and_then(|cell| self.mission.building.index(cell)) {
                self.known_since[index] = self.known_since[index].min(time);
            }
        }
        self.sightings[sensor].push_back(Sighting { at: time, hits });
        self.sightings[sensor].retain(|sighting| sighting.at > time - 5.0);
    }

    pub fn check_delivery(&mut self, time: f64, delivery: &Delivery) -> Verdict {
        let beyond_escape: &Vec<Placement> = &delivery
            .path
            .iter()
            .skip(self.escape_poses)
            .map(|&pose| pose.into())
            .collect();
        let steering = self.mission.chassis.steering();
        for w in delivery
            .path
            .windows(2)
            .filter(|_| self.mission.chassis.has_shape())
        {
            steering
                .check_steering(w[0], w[1])
                .map_err(|fault| format!("the step {w:?} {fault}"))?;
        }
        self.asked_at = delivery.asked_at.unwrap_or(time);
        if let Some(zone) = self.zone_on(beyond_escape, self.asked_at) {
            return Err(format!(
                "a plan made after it was acknowledged crosses the zone {zone:?}"
            ));
        }
        match delivery.failure {
            Some((status, _)) if !EXPECTED.contains(&status) => {
                return Err(format!("the tree was told {status}"));
            }
            Some((status, _)) => {
                self.tree_failures +=
                    usize::from(NO_WAY.contains(&status) && time > self.mission.calm_from())
            }
            None if delivery.asked_at.is_some() => self.check_free(beyond_escape, self.asked_at)?,
            None => {}
        }
        Ok(())
    }

    /// The stop rule, for the path that the robot holds.
    pub fn check_stop_rule(&mut self, time: f64, robot: &Robot, status: &str) -> Verdict {
        let stands = robot.path.is_empty() && NO_WAY.contains(&status);
        self.standing_since = stands.then(|| self.standing_since.unwrap_or(time));
        if self.mission.mode == Mode::Tree || robot.path.is_empty() || robot.is_within(0.5) {
            return Ok(());
        }
        let mut bad_goals = self.mission.bad_goals.iter();
        let ahead = robot
            .path
            .get(robot.progress().max(self.escape_poses)..)
            .unwrap_or_default();
        if bad_goals
            .any(|span| (span.start + TRANSFORM_TOLERANCE + REACTION..span.end).contains(&time))
        {
            Err("the robot drives on although its goal is unusable".into())
        } else if time - self.last_pose > MAX_POSE_AGE + REACTION {
            Err("the robot drives on although its pose is stale".into())
        } else if let Some(zone) = self.zone_on(ahead, time - REACTION) {
            Err(format!(
                "the robot drives on along a path through the zone {zone:?}"
            ))
        } else {
            self.check_free(ahead, time)
        }
    }

    fn zone_on(&self, path: &[Placement], set_by: f64) -> Option<Area> {
        let mut zones = self
            .zones
            .iter()
            .filter(|(at, _)| *at <= set_by)
            .map(|(_, zone)| *zone);
        let closest = self.closest
            + if self.mission.chassis.has_shape() {
                RADIUS - 0.05
            } else {
                0.0
            };
        zones.find(|zone| {
            path.iter()
                .any(|pose| zone.distance(pose.at) < closest - 2.0 * CELL)
        })
    }

    /// A path is blocked if it crosses a wall that was on the map before the reaction time, or if
    /// a sensor's last look before that says so, and all its looks since.
    fn check_free(&self, path: &[Placement], time: f64) -> Verdict {
        let mapped_since = |point: &Xy| {
            self.mission
                .building
                .index(cell_of(*point))
                .map_or(f64::INFINITY, |i| self.mapped_since[i])
        };
        if let Some(point) = path
            .iter()
            .map(|pose| pose.at)
            .find(|point| mapped_since(point) <= time - REACTION)
        {
            return Err(format!(
                "the robot's path crosses a wall of the map at {:.2}, {:.2}",
                point.x, point.y
            ));
        }
        let blocks = |sighting: &Sighting| {
            let reach = (self.mission.chassis.reach() + self.closest).powi(2);
            path.iter().take(90).any(|&pose| {
                let gap = self.mission.chassis.squared_gap(pose);
                let mut near = sighting
                    .hits
                    .iter()
                    .filter(|&hit| (hit - pose.at).norm_squared() < reach);
                near.any(|&hit| gap(hit) < self.closest.powi(2))
            })
        };
        // In a shared layer, one sensor may rightly clear what a silent other once saw.
        let newest = self
            .sightings
            .iter()
            .filter_map(|sightings| Some(sightings.back()?.at))
            .fold(0.0, f64::max);
        for sightings in self
            .sightings
            .iter()
            .filter(|sightings| sightings.back().is_some_and(|last| last.at > newest - 1.0))
        {
            if let Some(first) = sightings
                .iter()
                .rposition(|sighting| sighting.at <= time - REACTION)
                && sightings.range(first..).all(blocks)
            {
                return Err(format!(
                    "the robot's path has been blocked since {:.2} s",
                    sightings[first].at
                ));
            }
        }
        Ok(())
    }

    pub fn check_contact(&mut self, time: f64, cell: Cell, robot: &Robot) -> Verdict {
        // A tree's robot hears of an obstacle only in the answer to its next request.
        let warned_by = if self.mission.mode == Mode::Tree {
            self.asked_at
        } else {
            time
        } - REACTION;
        if robot.jump.at != Xy::zeros() || time - self.last_jump < JUMP_LASTS {
            // A robot that a jump has driven against a wall may rub it until it has worked free.
            self.last_jump = self.last_jump.max(time - JUMP_LASTS + 1.0);
            self.contacts_after_a_jump += 1;
        } else if self
            .mission
            .building
            .index(cell)
            .is_some_and(|index| self.known_since[index] > warned_by)
        {
            self.contacts_with_the_unseen += 1;
        } else {
            return Err(format!(
                "the robot touched the cell {cell:?}, which was on the map or had been seen"
            ));
        }
        Ok(())
    }

    pub fn check_arrival(&self, robot: &Robot) -> Verdict {
        let off_by = (robot.truth.at - self.mission.goal).norm() - robot.jump.at.norm();
        // The goal is also obstructed while someone stands by it, or a wrong pose has marked it.
        let may_be_obstructed =
            self.mission.has(Trouble::People) || self.mission.has(Trouble::PoseJumps);
        let tolerance = self
            .mission
            .tolerance()
            .max(if may_be_obstructed { 0.25 } else { 0.0 });
        let allowed = tolerance * std::f64::consts::SQRT_2 + 0.25 + 0.1;
        let askew = turn(robot.truth.yaw, self.mission.goal_yaw).abs() - robot.jump.yaw.abs();
        if off_by > allowed {
            Err(format!("the robot stopped {off_by:.2} m from the goal"))
        } else if self.mission.chassis.has_shape() && askew > 0.25 + 0.15 {
            Err(format!(
                "the robot stopped {askew:.2} rad off the goal's heading"
            ))
        } else {
            Ok(())
        }
    }

    /// Whether the robot has given up as it should where there is no way. With the active goal its
    /// looks must have become so rare that it has stood for twice `obstacle_lifetime`. Nav2's tree
    /// gives up after its seventh failure.
    pub fn has_given_up(&self, time: f64) -> bool {
        let stood_for = self
            .standing_since
            .map_or(0.0, |since| time - since.max(self.mission.calm_from()));
        self.tree_failures >= 7
            || stood_for >= 2.0 * self.mission.number("obstacle_lifetime", 30.0).max(5.0)
    }

    /// Whether a way stays open from where the robot is, which may be behind a door that has shut.
    pub fn has_way(&self, robot: &Robot) -> bool {
        let (mission, end) = (self.mission, self.mission.in_the_end());
        let (narrow, wide) = (
            end.grown(SURELY_SHUT),
            end.grown(mission.chassis.surely_open()),
        );
        let has_way = |floor: &Floor, from| mission.has_way(floor, from);
        let mut unwedged = narrow;
        let beside_robot = Area::around(robot.truth.at, Xy::repeat(0.3)).cells();
        beside_robot.for_each(|cell| unwedged.set(cell, false));
        has_way(&wide, mission.start) && has_way(&unwedged, robot.truth.at)
            || has_way(&wide, robot.truth.at)
    }
}

const NO_WAY: [&str; 2] = ["no_valid_path", "goal_occupied"];
/// All that the troubles can rightly lead to.
const EXPECTED: [&str; 6] = [
    "no_valid_path",
    "goal_occupied",
    "start_occupied",
    "start_outside_map",
    "tf_error",
    "timeout",
];
