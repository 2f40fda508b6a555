//! The true world at the current time: the building, the obstacles that are there, and the people.

use super::floor::Floor;
use super::geometry::{SimPose, Xy};
use super::mission::{Mission, Obstacle, STEP, Walker};

pub const PERSON_RADIUS: f64 = 0.2;
/// People keep this far away from the robot's body.
const PERSONAL_SPACE: f64 = 0.3;
/// An obstacle does not appear while the robot's body could be nearer to it than this.
const MIN_DISTANCE_TO_NEW_OBSTACLE: f64 = 0.8;

/// The distance at which a ray hits a person, if it does. `direction` must be a unit vector.
pub fn distance_to_person(from: Xy, direction: Xy, person: Xy) -> Option<f64> {
    let along = direction.dot(&(person - from));
    let across = direction.perp(&(person - from));
    // The square root is NaN if the ray passes beside the person, and NaN is not positive.
    let distance = along - (PERSON_RADIUS.powi(2) - across.powi(2)).sqrt();
    (distance > 0.0).then_some(distance)
}

pub struct Scene<'a> {
    mission: &'a Mission,
    /// The building, and all the obstacles that are in it now.
    pub floor: Floor,
    /// The building, and those of the obstacles that a lidar can see.
    pub at_lidar_height: Floor,
    /// For each of the mission's obstacles, whether it is there now.
    is_present: Vec<bool>,
    people: Vec<Person<'a>>,
}

struct Person<'a> {
    walker: &'a Walker,
    /// `None` while the person is not in the building.
    position: Option<Xy>,
    /// The index of the end that the person is walking to.
    destination: usize,
    rests_until: f64,
}

impl<'a> Scene<'a> {
    pub fn new(mission: &'a Mission) -> Self {
        let people = mission.walkers.iter().map(|walker| Person {
            walker,
            position: None,
            destination: 1,
            rests_until: 0.0,
        });
        Self {
            mission,
            floor: mission.building.clone(),
            at_lidar_height: mission.building.clone(),
            is_present: vec![false; mission.obstacles.len()],
            people: people.collect(),
        }
    }

    /// Moves the world on by one step. Returns true if an obstacle has appeared or gone.
    pub fn advance(&mut self, time: f64, robot: SimPose) -> bool {
        let chassis = self.mission.chassis;
        for person in &mut self.people {
            person.advance(time, |point| chassis.distance(robot, point));
        }

        let min_distance = chassis.circumscribed_radius() + MIN_DISTANCE_TO_NEW_OBSTACLE;
        let mut has_changed = false;
        for (obstacle, is_present) in self.mission.obstacles.iter().zip(&mut self.is_present) {
            let may_be_there = *is_present || obstacle.area.distance(robot.position) > min_distance;
            let is_present_now = obstacle.during.contains(&time) && may_be_there;
            has_changed |= is_present_now != *is_present;
            *is_present = is_present_now;
        }
        if has_changed {
            let building = &self.mission.building;
            self.floor = building.with(self.obstacles().map(|obstacle| obstacle.area));
            let visible = self
                .obstacles()
                .filter(|obstacle| obstacle.is_at_lidar_height());
            self.at_lidar_height = building.with(visible.map(|obstacle| obstacle.area));
        }
        has_changed
    }

    /// The obstacles that are there now.
    fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        let obstacles = self.mission.obstacles.iter().zip(&self.is_present);
        obstacles.filter_map(|(obstacle, &is_present)| is_present.then_some(obstacle))
    }

    pub fn low_and_overhanging(&self) -> impl Iterator<Item = &Obstacle> {
        self.obstacles()
            .filter(|obstacle| !obstacle.is_at_lidar_height())
    }

    /// The positions of the people who are there now.
    pub fn people(&self) -> impl Iterator<Item = Xy> {
        self.people.iter().filter_map(|person| person.position)
    }
}

impl Person<'_> {
    /// People turn back rather than walk into the robot.
    fn advance(&mut self, time: f64, distance_to_robot: impl Fn(Xy) -> f64) {
        let walker = self.walker;
        let is_clear_of_robot = |point| distance_to_robot(point) > PERSON_RADIUS + PERSONAL_SPACE;
        if !walker.during.contains(&time) {
            self.position = None;
            return;
        }
        let Some(position) = self.position else {
            if is_clear_of_robot(walker.ends[0]) {
                self.position = Some(walker.ends[0]);
            }
            return;
        };
        if time < self.rests_until {
            return;
        }
        let to_destination = walker.ends[self.destination] - position;
        let next = position + to_destination.cap_magnitude(walker.speed * STEP);
        if next == position {
            self.turn_around();
            self.rests_until = time + walker.rest;
        } else if is_clear_of_robot(next) || distance_to_robot(next) > distance_to_robot(position) {
            self.position = Some(next);
        } else {
            self.turn_around();
        }
    }

    fn turn_around(&mut self) {
        self.destination = 1 - self.destination;
    }
}
