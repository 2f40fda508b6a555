//! Two robots, each with its own engine, that meet in an aisle.

use std::f64::consts::{PI, TAU};

use nalgebra::Rotation2;

use crate::fixture::Fixture;
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, Xy, centre, xy};
use crate::sim::mission::STEP;

const SPEED_M_PER_S: f64 = 0.5;
const TURN_RATE_RAD_PER_S: f64 = 1.5;

/// Two parallel aisles between two lobbies. Each aisle is too narrow for robots to pass each other.
struct Aisles {
    /// The rotation of the whole building around the middle of the map.
    rotation: Rotation2<f64>,
}

impl Aisles {
    fn to_map(&self, x: f64, y: f64) -> Xy {
        self.rotation * xy(x, y) + xy(7.0, 7.0)
    }

    fn floor(&self) -> Floor {
        let free_areas = [
            Area::new([-5.5, 5.5], [-0.45, 0.45]),
            Area::new([-5.5, 5.5], [2.05, 2.95]),
            Area::new([-5.5, -2.5], [-1.5, 3.5]),
            Area::new([2.5, 5.5], [-1.5, 3.5]),
        ];
        let mut floor = Floor::filled(xy(14.0, 14.0), true);
        for cell in floor.cells() {
            let point = self.rotation.inverse() * (centre(cell) - xy(7.0, 7.0));
            let is_free = free_areas.iter().any(|area| area.distance(point) == 0.0);
            floor.set(cell, !is_free);
        }
        floor
    }
}

/// A robot that turns on the spot towards its path, and then drives along it.
struct Driver {
    fixture: Fixture,
    heading: f64,
}

impl Driver {
    fn new(floor: &Floor, start: Xy, goal: Xy) -> Self {
        let mut fixture = Fixture::new(floor, &[]);
        fixture.robot = Some(start);
        fixture.step();
        fixture.send_goal(goal.x, goal.y);
        let heading = (goal.y - start.y).atan2(goal.x - start.x);
        Self { fixture, heading }
    }

    fn position(&self) -> Xy {
        self.fixture.robot.unwrap()
    }

    fn step(&mut self, world: Floor) {
        let position = self.position();
        let path = self.fixture.path();
        let distance = |index: usize| (path[index] - position).norm();
        let nearest = (0..path.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        if let Some(&target) = nearest.and_then(|index| path.get(index + 3)) {
            let offset = target - position;
            let turn = (offset.y.atan2(offset.x) - self.heading + PI).rem_euclid(TAU) - PI;
            let max_turn = TURN_RATE_RAD_PER_S * STEP;
            self.heading += turn.clamp(-max_turn, max_turn);
            if turn.abs() < 0.5 {
                self.fixture.robot = Some(position + offset.normalize() * SPEED_M_PER_S * STEP);
            }
        }
        self.fixture.world = Some(world);
        self.fixture.step();
    }
}

/// The time until all the robots have arrived, in seconds. Each lidar sees the other robots.
fn time_to_arrive(floor: &Floor, drivers: &mut [Driver]) -> f64 {
    let mut seconds = 0.0;
    let is_driving = |driver: &Driver| driver.fixture.status("goal") != "reached";
    while drivers.iter().any(is_driving) && seconds < 100.0 {
        let positions: Vec<Xy> = drivers.iter().map(Driver::position).collect();
        for (index, driver) in drivers.iter_mut().enumerate() {
            let others = (0..positions.len()).filter(|&other| other != index);
            driver
                .step(floor.with(others.map(|other| Area::square_around(positions[other], 0.35))));
        }
        seconds += STEP;
    }
    seconds
}

#[test]
fn two_robots_that_meet_in_an_aisle_do_not_both_change_to_the_other() {
    for degrees in [0.0, 45.0, 90.0, 107.0, 117.0, 160.0_f64] {
        let aisles = Aisles {
            rotation: Rotation2::new(degrees.to_radians()),
        };
        let floor = aisles.floor();
        let driver_from =
            |x: f64| Driver::new(&floor, aisles.to_map(x, 0.0), aisles.to_map(-x, 0.0));
        let alone_s = time_to_arrive(&floor, &mut [driver_from(3.75)]);
        let together_s = time_to_arrive(&floor, &mut [driver_from(3.75), driver_from(-3.75)]);
        assert!(
            together_s <= 2.0 * alone_s + 10.0,
            "at {degrees} degrees: {together_s} s, against {alone_s} s alone"
        );
    }
}
