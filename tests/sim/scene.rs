//! The true world at the current time: the building, the obstacles that are there, the people and
//! the robots.

use super::floor::Floor;
use super::geometry::{Area, SimPose, Xy, distance_to_circle};
use super::mission::{Mission, Obstacle};
use super::people::{PERSON_RADIUS, Person, RobotInScene};

/// An obstacle does not appear while a robot's body could be nearer to it than this.
const MIN_DISTANCE_TO_NEW_OBSTACLE: f64 = 0.8;

/// What a robot's body has run into.
#[derive(Clone, Copy, Debug)]
pub enum Touched {
    /// A wall or a box. The point is the centre of the touched cell.
    Fixed(Xy),
    /// A person, whose centre is at this point.
    Person(Xy),
    /// The other robot, whose origin is at this point.
    Robot(Xy),
}

pub struct Scene<'a> {
    pub mission: &'a Mission,
    /// The building, and all the obstacles that are in it now.
    pub floor: Floor,
    /// The building, and those of the obstacles that a lidar can see.
    pub at_lidar_height: Floor,
    /// An entry is `None` after that robot has finished, and has left the building.
    pub robots: Vec<Option<RobotInScene>>,
    /// The indices of the robots that a person has walked into during the last step.
    pub bumped_robots: Vec<usize>,
    /// For each of the mission's obstacles, whether it is there now.
    is_present: Vec<bool>,
    people: Vec<Person<'a>>,
    /// Whether the robot is still on the floor from which it takes the lift.
    is_on_other_floor: bool,
}

impl<'a> Scene<'a> {
    pub fn new(mission: &'a Mission) -> Self {
        let building = mission.other_floor.as_ref().unwrap_or(&mission.building);
        Self {
            mission,
            floor: building.clone(),
            at_lidar_height: building.clone(),
            robots: Vec::new(),
            bumped_robots: Vec::new(),
            is_present: vec![false; mission.obstacles.len()],
            people: mission.walkers.iter().map(Person::new).collect(),
            is_on_other_floor: mission.other_floor.is_some(),
        }
    }

    /// Moves the world on by one step. Returns true if the walls or the obstacles have changed.
    pub fn advance(&mut self, time: f64) -> bool {
        if self.mission.is_on_other_floor(time) {
            return false;
        }
        self.bumped_robots.clear();
        for person in &mut self.people {
            self.bumped_robots
                .extend(person.advance(time, &self.robots));
        }

        let min_distance =
            self.mission.chassis.circumscribed_radius() + MIN_DISTANCE_TO_NEW_OBSTACLE;
        let mut has_changed = std::mem::take(&mut self.is_on_other_floor);
        for (obstacle, is_present) in self.mission.obstacles.iter().zip(&mut self.is_present) {
            let mut robots = self.robots.iter().flatten();
            let is_far_from_robots =
                robots.all(|robot| obstacle.area.distance(robot.pose.position) > min_distance);
            // An obstacle that stays for the whole mission was there before the robots.
            let may_be_there = *is_present || is_far_from_robots || obstacle.is_always_there();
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

    /// The robots, except the one that covers this point.
    pub fn robots_apart_from(&self, point: Xy) -> impl Iterator<Item = &RobotInScene> {
        let robots = self.robots.iter().flatten();
        robots.filter(move |robot| robot.chassis.distance(robot.pose, point) > 0.0)
    }

    /// The areas that a robot at this position cannot drive through now, apart from the walls.
    pub fn occupied_areas(&self, robot: Xy) -> Vec<Area> {
        let mut areas: Vec<Area> = self.obstacles().map(|obstacle| obstacle.area).collect();
        for person in self.people() {
            areas.push(Area::square_around(person, 2.0 * PERSON_RADIUS));
        }
        for other in self.robots_apart_from(robot) {
            areas.push(other.chassis.bounds(other.pose));
        }
        areas
    }

    /// The distance at which a sensor's ray hits a person or another robot, if it does.
    pub fn distance_to_moving(&self, from: Xy, direction: Xy) -> Option<f64> {
        let people = self
            .people()
            .filter_map(|person| distance_to_circle(from, direction, person, PERSON_RADIUS));
        let robots = self.robots.iter().flatten();
        let robots = robots.filter_map(|robot| robot.chassis.cast_ray(robot.pose, from, direction));
        people.chain(robots).min_by(f64::total_cmp)
    }

    /// The distance at which a ray hits anything that a lidar can see. `None` beyond `range`.
    pub fn distance_at_lidar_height(&self, from: Xy, direction: Xy, range: f64) -> Option<f64> {
        let fixed = self.at_lidar_height.cast_ray(from, direction, range);
        let moving = self.distance_to_moving(from, direction);
        let distances = fixed.map(|hit| hit.distance).into_iter().chain(moving);
        distances
            .min_by(f64::total_cmp)
            .filter(|&distance| distance <= range)
    }

    /// What the robot at the position `from` would come within `margin` metres of at the pose `to`.
    pub fn touched_at(&self, from: Xy, to: SimPose, margin: f64) -> Option<Touched> {
        let chassis = self.mission.chassis;
        if let Some(point) = chassis.contact(&self.floor, to, margin) {
            return Some(Touched::Fixed(point));
        }
        let is_touched = |&person: &Xy| chassis.distance(to, person) < PERSON_RADIUS + margin;
        if let Some(person) = self.people().find(is_touched) {
            return Some(Touched::Person(person));
        }
        self.robots_apart_from(from)
            .find(|other| chassis.distance_between(to, other.pose) <= margin)
            .map(|other| Touched::Robot(other.pose.position))
    }
}
