//! Adds the troubles that are things in the building: boxes, doors, people, a ramp, another floor
//! and another robot.

use std::f64::consts::TAU;

use super::builder::MissionBuilder;
use super::building_for;
use super::openings::leaves_tight_opening;
use crate::sim::geometry::{Area, Xy, cell_of, direction, xy};
use crate::sim::mission::{Event, FOR_EVER, Mission, Obstacle, Trouble, Walker};
use crate::sim::ramp::Ramp;
use crate::sim::setup::Setup;

/// No obstacle or zone comes nearer than this to the start or the goal.
const CLEARANCE_AT_ENDS: f64 = 1.2;
/// Two robots start at least this many metres apart, so that their bodies do not overlap.
const MIN_DISTANCE_BETWEEN_STARTS: f64 = 1.5;
/// The camera may be turned by this many degrees from its transform.
const MAX_MOUNTING_ERROR_DEGREES: f64 = 2.0;

impl MissionBuilder<'_> {
    /// Most boxes close a passage from wall to wall. The others stand freely on the path.
    pub(super) fn add_box(&mut self, heights: [f64; 2]) -> Option<()> {
        let size = xy(self.between(0.3, 1.0), self.between(0.3, 1.0));
        let area = if self.rng.f64() < 0.65 {
            self.random_barrier()?.0
        } else {
            Area::around(self.random_point_on_path().0, size)
        };
        self.check_room_around(area)?;
        let mission = &mut self.mission;
        mission.obstacles.push(Obstacle {
            area,
            heights,
            during: FOR_EVER,
        });
        let inflated = mission
            .final_floor()
            .inflated(mission.clearly_open_radius());
        if let Some(path) = inflated.shortest_path(mission.start, mission.goal, 0.0) {
            self.path = path;
        }
        Some(())
    }

    pub(super) fn add_low_and_overhanging_boxes(&mut self) -> Option<()> {
        self.add_camera();
        for _ in 0..self.rng.usize(1..=2) {
            let heights = if self.rng.bool() {
                Obstacle::LOW
            } else {
                Obstacle::OVERHANGING
            };
            self.add_box(heights)?;
        }
        Some(())
    }

    pub(super) fn cover_goal(&mut self) {
        let size = xy(self.between(0.3, 0.6), self.between(0.3, 0.6));
        let mission = &mut self.mission;
        mission.add_box(Area::around(mission.goal, size));
        let tolerance = if mission.chassis.has_footprint() {
            1.5
        } else {
            1.0
        };
        mission.set_param("tolerance", tolerance);
        mission.set_param("square_tolerance", self.rng.bool());
    }

    /// The door shuts before the robot gets there. Most doors open again.
    pub(super) fn add_door(&mut self) -> Option<()> {
        let (area, arrival) = self.random_barrier()?;
        let shuts_at = (arrival - self.between(2.0, 8.0)).max(0.0);
        let opens_at = if self.rng.f64() < 0.8 {
            arrival + self.between(1.0, 40.0)
        } else {
            f64::INFINITY
        };
        self.check_room_around(area)?;
        let door = Obstacle::tall(area, shuts_at..opens_at);
        self.mission.obstacles.push(door);
        Some(())
    }

    /// The person crosses the robot's path, and walks up to 4 m to each side of it.
    pub(super) fn add_walker(&mut self) -> Option<()> {
        const MAX_DISTANCE: f64 = 4.0;
        let (crossing, arrival) = self.random_point_on_path();
        let angle = self.between(0.0, TAU);
        let inflated = self.mission.final_floor().inflated(0.25);
        let walk = |direction: Xy| {
            let wall = inflated.cast_ray(crossing, direction, MAX_DISTANCE);
            crossing + direction * wall.map_or(MAX_DISTANCE, |hit| hit.distance)
        };
        // Up to four directions are tried, until one leaves the person 2 m to walk.
        let ends = [0.0, 0.8, 1.6, 2.4]
            .into_iter()
            .map(|turn| {
                [
                    walk(direction(angle + turn)),
                    walk(-direction(angle + turn)),
                ]
            })
            .find(|[a, b]| (a - b).norm() > 2.0)?;
        let enters_at = (arrival - self.between(3.0, 12.0)).max(self.earliest_time());
        let leaves_at = arrival + self.between(3.0, 20.0);
        let walker = Walker {
            ends,
            speed: self.between(0.6, 1.4),
            rest: self.between(0.0, 3.0),
            is_careless: self.rng.f64() < 0.1,
            during: enters_at..leaves_at,
        };
        self.mission.walkers.push(walker);
        Some(())
    }

    /// The ramp crosses the robot's path at any angle, and is as steep as 1:10.
    pub(super) fn add_ramp(&mut self) {
        self.mission.ramp = Ramp {
            foot: self.random_point_on_path().0,
            uphill: direction(self.between(0.0, TAU)),
            length: self.between(1.0, 4.0),
            slope: self.between(0.05, 0.1),
        };
        let angle = self.between(0.0, MAX_MOUNTING_ERROR_DEGREES).to_radians();
        self.mission.camera_mounting_error = direction(self.between(0.0, TAU)) * angle;
        self.add_camera();
    }

    /// A fixed `min_obstacle_height` works only on a level floor, and only a tuned robot has one.
    fn add_camera(&mut self) {
        let mission = &mut self.mission;
        if mission.has_camera() {
            return;
        }
        let is_tuned = mission.setup == Setup::Tuned;
        let shares_a_layer = is_tuned && self.rng.bool();
        if is_tuned && !mission.has(Trouble::Ramp) && self.rng.bool() {
            mission.add_camera(shares_a_layer);
        } else {
            mission.add_camera_without_heights(shares_a_layer);
        }
    }

    /// The lift is at the start on both floors. Half of the other floors have a map of the same size.
    pub(super) fn add_other_floor(&mut self) -> Option<()> {
        let mission = &mut self.mission;
        let floor = if self.rng.bool() {
            mission.building.mirrored()
        } else {
            building_for(mission.setup, mission.chassis, self.rng)
        };
        let radius = mission.chassis.circumscribed_radius() + 0.1;
        if floor.touched_by_disc(mission.start, radius).is_some() {
            return None;
        }
        mission.other_floor = Some(floor);
        Some(())
    }

    /// The second robot is set up like the first. It drives from near the first one's goal to near
    /// its start, so that they meet. Its sensors and its localisation have no trouble but jitter.
    pub(super) fn add_second_robot(&mut self) -> Option<()> {
        let start = self.random_room_near(self.mission.goal)?;
        let goal = self.random_room_near(self.mission.start)?;
        let first = &self.mission;
        if (start - first.start).norm() < MIN_DISTANCE_BETWEEN_STARTS {
            return None;
        }
        let mut second = Mission {
            seed: self.rng.u64(..),
            start,
            goal,
            start_yaw: Some(self.rng.f64() * TAU),
            first_robot_settles_at: first.settled_at(),
            outage: None,
            tf_dropouts: Vec::new(),
            sensor_dropouts: Vec::new(),
            bad_goals: Vec::new(),
            ..first.clone()
        };
        second.troubles.retain(|trouble| {
            use Trouble::{People, PoseJitter, SecondRobot};
            matches!(trouble, People | PoseJitter | SecondRobot)
        });
        second
            .events
            .retain(|(_, event)| matches!(event, Event::Keepout(_)));
        if first.has(Trouble::CoveredGoal) {
            second.set_param("tolerance", second.setup.goal_tolerance());
        }
        if !second.has_clear_way(&second.final_floor(), second.start_pose()) {
            return None;
        }
        self.mission.second_robot = Some(Box::new(second));
        Some(())
    }

    /// A point between 1.5 and 4 m from this one, with room for a robot at any heading.
    fn random_room_near(&mut self, point: Xy) -> Option<Xy> {
        let chassis = self.mission.chassis;
        let radius = chassis.clearly_open_radius() + chassis.centre_offset() + 0.1;
        let inflated = self.mission.floor_with_all_obstacles().inflated(radius);
        (0..200)
            .map(|_| point + direction(self.between(0.0, TAU)) * self.between(1.5, 4.0))
            .find(|&candidate| !inflated.is_solid(cell_of(candidate)))
    }

    /// An area that closes the path from wall to wall, and the time at which the robot would get
    /// there. It is the shortest of a few random ones.
    pub(super) fn random_barrier(&mut self) -> Option<(Area, f64)> {
        let mut candidates: Vec<(Area, f64)> = Vec::new();
        for _ in 0..12 {
            let (point, arrival) = self.random_point_on_path();
            let thickness = self.between(0.1, 0.5);
            let find_wall = |direction: Xy| {
                let hit = self.mission.building.cast_ray(point, direction, 2.5)?;
                Some(point + direction * hit.distance)
            };
            for axis in [xy(1.0, 0.0), xy(0.0, 1.0)] {
                if let (Some(low), Some(high)) = (find_wall(-axis), find_wall(axis)) {
                    let half_thickness = axis.yx() * thickness / 2.0;
                    let area = Area {
                        low: low - half_thickness,
                        high: high + half_thickness,
                    };
                    candidates.push((area, arrival));
                }
            }
        }
        let candidates = candidates.into_iter().take(4);
        candidates.min_by(|(a, _), (b, _)| a.size().max().total_cmp(&b.size().max()))
    }

    /// An obstacle or a zone must keep away from the start and the goal. For an untuned robot, each
    /// opening that it leaves must be either shut or wide.
    pub(super) fn check_room_around(&self, area: Area) -> Option<()> {
        let mission = &self.mission;
        let ends = [mission.start, mission.goal];
        let is_clear_of_ends = ends
            .iter()
            .all(|&end| area.distance(end) > CLEARANCE_AT_ENDS);
        // An obstacle that closes a tight opening to a wall may go away, so both cases are checked.
        let has_tight_opening = mission.setup != Setup::Tuned
            && (leaves_tight_opening(area, &mission.building)
                || leaves_tight_opening(area, &mission.floor_with_all_obstacles()));
        (is_clear_of_ends && !has_tight_opening).then_some(())
    }
}
