//! Chooses a mission's start, goal and settings, and then adds its troubles one by one.

use std::f64::consts::TAU;
use std::ops::Range;

use fastrand::Rng;

use super::Outline;
use crate::sim::floor::Floor;
use crate::sim::geometry::{Xy, cell_of, path_length, random_between, xy};
use crate::sim::mission::{Mission, Mode, Obstacle, SPEED, Trouble};
use crate::sim::setup::Setup;

/// The range of the distance from the start to the goal, before any obstacle is added.
const PATH_LENGTHS: Range<f64> = 8.0..35.0;

/// Its functions return `None` if a trouble does not fit the building.
pub(super) struct MissionBuilder<'a> {
    pub mission: Mission,
    /// The shortest path around the obstacles that have been added so far. Troubles are put on it.
    pub path: Vec<Xy>,
    pub rng: &'a mut Rng,
}

impl<'a> MissionBuilder<'a> {
    /// Chooses the start, the goal and the robot's settings.
    pub fn new(outline: &Outline, building: Floor, rng: &'a mut Rng) -> Option<Self> {
        let chassis = outline.chassis;
        // At both ends, the robot has room for any heading. A car's body is not centred on its
        // origin, so it needs more.
        let room = chassis.clearly_open_radius() + chassis.centre_offset().max(0.1);
        let roomy_places = building.inflated(room);
        let start = random_free_point(&roomy_places, rng);
        let goal = random_free_point(&roomy_places, rng);

        let mut mission = Mission::plain(outline.mode, building, start, goal);
        mission.seed = outline.seed;
        mission.set_robot(outline.setup, chassis, outline.may_reverse);
        mission.start_yaw = Some(rng.f64() * TAU);
        if chassis.has_footprint() {
            mission.goal_yaw = rng.f64() * TAU;
        }
        let open_passages = mission.building.inflated(mission.clearly_open_radius());
        let path = open_passages.shortest_path(start, goal, 0.0)?;
        if !PATH_LENGTHS.contains(&path_length(&path)) {
            return None;
        }
        mission.steps_per_scan = if rng.f64() < 0.25 { 2 } else { 4 };
        mission.tf_lag_steps = rng.usize(..3);
        let mut builder = Self { mission, path, rng };
        if outline.setup == Setup::Tuned {
            builder.tune();
        }
        Some(builder)
    }

    fn tune(&mut self) {
        let mission = &mut self.mission;
        let rng = &mut *self.rng;
        // With a Nav2 file, marks never expire.
        let lifetime = if mission.mode != Mode::ActiveGoal && rng.bool() {
            0.0
        } else {
            [10.0, 30.0][rng.usize(..2)]
        };
        mission.set_param("obstacle_lifetime", lifetime);
        mission.set_param("landmarks", if rng.f64() < 0.2 { 2 } else { 0 });
        mission.set_param("heuristic", if rng.bool() { "octile" } else { "euclidean" });
    }

    pub fn add(&mut self, trouble: Trouble) -> Option<()> {
        match trouble {
            Trouble::FloorChange => self.add_other_floor()?,
            Trouble::UnmappedBoxes => {
                for _ in 0..self.rng.usize(1..=3) {
                    self.add_box(Obstacle::TALL)?;
                }
            }
            Trouble::LowAndOverhanging => self.add_low_and_overhanging_boxes()?,
            Trouble::Ramp => self.add_ramp(),
            Trouble::CoveredGoal => self.cover_goal(),
            Trouble::Doors => {
                for _ in 0..self.rng.usize(1..=2) {
                    self.add_door()?;
                }
            }
            Trouble::People => {
                for _ in 0..self.rng.usize(1..=4) {
                    self.add_walker()?;
                }
            }
            Trouble::PoseJumps => self.add_pose_jumps(),
            Trouble::TfDropouts => self.mission.tf_dropouts = self.random_spans(0.3, 3.5),
            Trouble::SensorDropouts => self.mission.sensor_dropouts = self.random_spans(0.5, 4.0),
            Trouble::DeadSensor => self.add_outage(),
            Trouble::ClockResets => self.add_clock_reset(),
            Trouble::GoalStream => self.add_goal_stream(),
            Trouble::SettingsChanged => self.change_settings()?,
            Trouble::SecondRobot => self.add_second_robot()?,
            // The simulation does these by itself.
            Trouble::PoseJitter | Trouble::ZeroRanges | Trouble::Slam | Trouble::SlowSearches => {}
        }
        Some(())
    }

    /// A point on the path, and the time at which the robot would get there.
    pub fn random_point_on_path(&mut self) -> (Xy, f64) {
        let index = (self.path.len() as f64 * self.between(0.2, 0.85)) as usize;
        let arrival = self.earliest_time() + path_length(&self.path[..=index]) / SPEED;
        (self.path[index], arrival)
    }

    /// No trouble begins before the robot has been given its goal.
    pub fn earliest_time(&self) -> f64 {
        self.mission.starts_at()
    }

    /// How many seconds the robot would need for the path.
    pub fn driving_time(&self) -> f64 {
        path_length(&self.path) / SPEED
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        random_between(self.rng, low, high)
    }
}

fn random_free_point(floor: &Floor, rng: &mut Rng) -> Xy {
    loop {
        let point = floor.size().component_mul(&xy(rng.f64(), rng.f64()));
        if !floor.is_solid(cell_of(point)) {
            return point;
        }
    }
}
