//! The people in a building. Each walks back and forth along a line, and gives way to robots.

use super::chassis::Chassis;
use super::geometry::{SimPose, Xy};
use super::mission::{STEP, Walker};

pub const PERSON_RADIUS: f64 = 0.2;
/// People keep this many metres away from a robot's body.
const PERSONAL_SPACE: f64 = 0.3;
/// They keep this many metres away from where a driving robot is about to be.
const SPACE_AHEAD_OF_ROBOT: f64 = 0.1;

/// A robot, as the people around it see it.
#[derive(Clone)]
pub struct RobotInScene {
    pub chassis: Chassis,
    pub pose: SimPose,
    /// A few poses from the next metre of its path. It is empty if the robot has no path.
    pub poses_ahead: Vec<SimPose>,
    pub is_standing: bool,
}

pub struct Person<'a> {
    walker: &'a Walker,
    /// `None` while the person is not in the building.
    pub position: Option<Xy>,
    /// The index of the end that the person is walking to.
    destination: usize,
    rests_until: f64,
}

impl<'a> Person<'a> {
    pub fn new(walker: &'a Walker) -> Self {
        Self {
            walker,
            position: None,
            destination: 1,
            rests_until: 0.0,
        }
    }

    /// Walks for one step. Returns the index of the robot that the person has walked into, if any.
    pub fn advance(&mut self, time: f64, robots: &[Option<RobotInScene>]) -> Option<usize> {
        let walker = self.walker;
        if !walker.during.contains(&time) {
            self.position = None;
            return None;
        }
        let Some(position) = self.position else {
            let mut robots = robots.iter().flatten();
            if robots.all(|robot| spare_room(robot, walker.ends[0]) > 0.0) {
                self.position = Some(walker.ends[0]);
            }
            return None;
        };
        if time < self.rests_until {
            return None;
        }
        let to_destination = walker.ends[self.destination] - position;
        let next = position + to_destination.cap_magnitude(walker.speed * STEP);
        if next == position {
            self.turn_around();
            self.rests_until = time + walker.rest;
            return None;
        }
        for (index, robot) in robots.iter().enumerate() {
            let Some(robot) = robot else { continue };
            let is_overlooked = walker.is_careless && robot.is_standing;
            let is_touched = robot.chassis.distance(robot.pose, next) < PERSON_RADIUS;
            let room = spare_room(robot, next);
            let comes_too_near = room <= 0.0 && room <= spare_room(robot, position);
            if is_touched || (comes_too_near && !is_overlooked) {
                self.turn_around();
                return (is_touched && is_overlooked).then_some(index);
            }
        }
        self.position = Some(next);
        None
    }

    fn turn_around(&mut self) {
        self.destination = 1 - self.destination;
    }
}

/// How many metres a person at this point is outside the space that people leave to a robot.
fn spare_room(robot: &RobotInScene, point: Xy) -> f64 {
    let gap_to = |pose: SimPose| robot.chassis.distance(pose, point) - PERSON_RADIUS;
    let ahead = robot.poses_ahead.iter();
    ahead
        .map(|&pose| gap_to(pose) - SPACE_AHEAD_OF_ROBOT)
        .fold(gap_to(robot.pose) - PERSONAL_SPACE, f64::min)
}
