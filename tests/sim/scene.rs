//! The true world as it is at a time.

use super::floor::{Floor, Xy};
use super::mission::{Mission, Obstacle, STEP, Walker};
use super::robot::Placement;

pub const PERSON_RADIUS: f64 = 0.2;

/// How far along a unit direction a ray meets a person.
pub fn hit_on_person(from: Xy, way: Xy, person: Xy) -> Option<f64> {
    let (along, across) = (way.dot(&(person - from)), way.perp(&(person - from)));
    Some(along - (PERSON_RADIUS.powi(2) - across.powi(2)).sqrt()).filter(|&range| range > 0.0)
}

pub struct Scene<'a> {
    mission: &'a Mission,
    /// The building, and the obstacles that stand in it now.
    pub floor: Floor,
    pub at_lidar_height: Floor,
    standing: Vec<bool>,
    people: Vec<Person<'a>>,
}

struct Person<'a> {
    walker: &'a Walker,
    at: Option<Xy>,
    /// Which end it walks to.
    towards: usize,
    rests_until: f64,
}

impl<'a> Scene<'a> {
    pub fn new(mission: &'a Mission) -> Self {
        let person = |walker| Person {
            walker,
            at: None,
            towards: 1,
            rests_until: 0.0,
        };
        let (standing, people) = (
            vec![false; mission.obstacles.len()],
            mission.walkers.iter().map(person).collect(),
        );
        Self {
            mission,
            floor: mission.building.clone(),
            at_lidar_height: mission.building.clone(),
            standing,
            people,
        }
    }

    /// Returns whether an obstacle came or went.
    pub fn advance(&mut self, time: f64, robot: Placement) -> bool {
        let chassis = self.mission.chassis;
        self.people
            .iter_mut()
            .for_each(|person| person.advance(time, |place| chassis.gap(robot, place)));
        let obstacles = self.mission.obstacles.iter().zip(&self.standing);
        let standing: Vec<bool> = obstacles
            .map(|(o, &stood)| {
                o.during.contains(&time)
                    && (stood || o.area.distance(robot.at) > chassis.reach() + 0.8)
            })
            .collect();
        if standing == self.standing {
            return false;
        }
        self.standing = standing;
        self.floor = self
            .mission
            .building
            .with(self.obstacles().map(|obstacle| obstacle.area));
        let seen = self
            .obstacles()
            .filter(|obstacle| obstacle.is_seen_by_the_lidar());
        self.at_lidar_height = self
            .mission
            .building
            .with(seen.map(|obstacle| obstacle.area));
        true
    }

    fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        self.mission
            .obstacles
            .iter()
            .zip(&self.standing)
            .filter(|(_, stands)| **stands)
            .map(|(obstacle, _)| obstacle)
    }

    pub fn low_and_overhanging(&self) -> impl Iterator<Item = &Obstacle> {
        self.obstacles()
            .filter(|obstacle| !obstacle.is_seen_by_the_lidar())
    }

    pub fn people(&self) -> impl Iterator<Item = Xy> {
        self.people.iter().filter_map(|person| person.at)
    }
}

impl Person<'_> {
    /// People turn back rather than walk into the robot.
    fn advance(&mut self, time: f64, gap_to_robot: impl Fn(Xy) -> f64) {
        let (walker, keeps_off) = (self.walker, |place: Xy| {
            gap_to_robot(place) > PERSON_RADIUS + 0.3
        });
        if !walker.during.contains(&time) {
            self.at = None;
        } else if let Some(at) = self.at.filter(|_| time >= self.rests_until) {
            let next = at + (walker.ends[self.towards] - at).cap_magnitude(walker.speed * STEP);
            if next == at {
                (self.towards, self.rests_until) = (1 - self.towards, time + walker.rest);
            } else if keeps_off(next) || gap_to_robot(next) > gap_to_robot(at) {
                self.at = Some(next);
            } else {
                self.towards = 1 - self.towards;
            }
        } else if self.at.is_none() {
            self.at = Some(walker.ends[0]).filter(|&place| keeps_off(place));
        }
    }
}
