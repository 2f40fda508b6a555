//! The description of a mission: its building, its robot, its goal and its troubles.
//!
//! All times are in seconds from the start of the mission.

use std::ops::Range;

use astar_planner::Value;

use super::camera::FLOOR_MARGIN;
use super::chassis::Chassis;
use super::floor::Floor;
use super::geometry::{Area, SimPose, Xy};
use super::lidar::LIDAR_HEIGHT;
use super::pose_search::can_drive_to_goal;
use super::ramp::Ramp;
use super::robot::Controller;
use super::setup::{SIDE_ROOM, Setup};

/// The radius of the disc, and half the width of the cart and the car.
pub const RADIUS: f64 = 0.2;
/// The padding of a tuned robot. It covers a cell's diagonal, 3 cm of localisation error, and 5 cm
/// of controller error.
pub const PADDING: f64 = 0.15;
/// The robot's top speed in metres per second.
pub const SPEED: f64 = 0.6;
/// The default of `obstacle_max_range`.
pub const MARKING_RANGE: f64 = 2.5;
/// The time step of the simulation.
pub const STEP: f64 = 0.05;
pub const FOR_EVER: Range<f64> = 0.0..f64::INFINITY;
/// With `Trouble::FloorChange`, the lift opens on the mission's floor at this time.
pub const LIFT_ARRIVES_AT: f64 = 3.0;
/// The map of the new floor is sent at this time.
pub const NEW_MAP_AT: f64 = 3.5;
/// The goal on the new floor is sent at this time.
const GOAL_AFTER_LIFT_AT: f64 = 4.5;

/// The kinds of problem that a mission can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    UnmappedBoxes,
    /// Some boxes are below or above the lidar's plane. The robot has a depth camera to see them.
    LowAndOverhanging,
    /// The robot has a depth camera that is mounted crookedly, and its path crosses a ramp.
    Ramp,
    /// A box stands on the goal.
    CoveredGoal,
    Doors,
    People,
    PoseJitter,
    PoseJumps,
    TfDropouts,
    SensorDropouts,
    /// One sensor is silent for a long time.
    DeadSensor,
    /// The lidar sends 0 for a beam with no echo.
    ZeroRanges,
    ClockResets,
    /// The robot starts in a lift on another floor, and gets a new map when it has arrived.
    FloorChange,
    /// Another robot with its own engine drives the other way.
    SecondRobot,
    Slam,
    SlowSearches,
    /// The goal is sent again and again, as a tracker sends it.
    GoalStream,
    SettingsChanged,
}

impl Trouble {
    /// Whether the world, or what the robot is told about it, changes during the mission.
    pub fn changes_the_world(self) -> bool {
        use Trouble::{ClockResets, Doors, People, PoseJumps, SecondRobot, SettingsChanged, Slam};
        matches!(
            self,
            Doors | People | PoseJumps | ClockResets | Slam | SettingsChanged | SecondRobot
        )
    }
}

/// How the goal is given to the planner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It is published on `goal_pose`.
    ActiveGoal,
    /// Nav2's default behaviour tree requests a path once a second.
    Tree,
    /// A behaviour tree calls `is_path_valid` once a second, and requests a path only if that fails.
    ValidatingTree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sensor {
    Lidar,
    Camera,
}

/// A time during which one sensor sends nothing.
#[derive(Clone, Debug)]
pub struct Outage {
    pub sensor: Sensor,
    pub during: Range<f64>,
}

/// A box that is not on the map. If the robot is near when it should appear, it appears later.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub area: Area,
    /// The heights of its bottom and its top.
    pub heights: [f64; 2],
    pub during: Range<f64>,
}

impl Obstacle {
    pub const TALL: [f64; 2] = [0.0, 2.0];
    pub const LOW: [f64; 2] = [0.0, 0.13];
    pub const OVERHANGING: [f64; 2] = [0.27, 0.4];

    pub fn tall(area: Area, during: Range<f64>) -> Self {
        Self {
            area,
            heights: Self::TALL,
            during,
        }
    }

    pub fn is_always_there(&self) -> bool {
        self.during == FOR_EVER
    }

    pub fn is_at_lidar_height(&self) -> bool {
        let [bottom, top] = self.heights;
        (bottom..top).contains(&LIDAR_HEIGHT)
    }
}

/// A person who walks back and forth along a line.
#[derive(Clone, Debug)]
pub struct Walker {
    pub ends: [Xy; 2],
    pub speed: f64,
    /// How long the person rests at each end.
    pub rest: f64,
    /// Whether the person walks into a robot that stands still.
    pub is_careless: bool,
    pub during: Range<f64>,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// From now on, localisation is wrong by this much.
    PoseError(SimPose),
    /// The ROS clock goes back to zero. Some simulators also put the robot back at its start.
    ClockReset {
        returns_to_start: bool,
    },
    SetParameter(&'static str, Value),
    /// A keepout zone is set.
    Keepout(Area),
}

#[derive(Clone)]
pub struct Mission {
    /// The seed for all the noise of the simulation.
    pub seed: u64,
    pub mode: Mode,
    pub setup: Setup,
    pub chassis: Chassis,
    pub controller: Controller,
    /// Whether the planner may give the cart or the car a path that reverses.
    pub may_reverse: bool,
    pub building: Floor,
    /// The floor on which the robot enters the lift. It is `None` without `Trouble::FloorChange`.
    pub other_floor: Option<Floor>,
    pub ramp: Ramp,
    /// How far the camera is turned about its x axis and its y axis from its transform, in radians.
    pub camera_mounting_error: Xy,
    pub start: Xy,
    /// With `None`, the seed chooses the heading at the start.
    pub start_yaw: Option<f64>,
    pub goal: Xy,
    pub goal_yaw: f64,
    /// The planner's parameters. If a name occurs twice, the later value counts.
    pub params: Vec<(&'static str, Value)>,
    pub troubles: Vec<Trouble>,
    pub obstacles: Vec<Obstacle>,
    pub walkers: Vec<Walker>,
    /// Each event with its time.
    pub events: Vec<(f64, Event)>,
    pub tf_dropouts: Vec<Range<f64>>,
    pub sensor_dropouts: Vec<Range<f64>>,
    /// It is `None` without `Trouble::DeadSensor`.
    pub outage: Option<Outage>,
    /// The other robot's mission, in the same world. It is `None` without `Trouble::SecondRobot`.
    pub second_robot: Option<Box<Mission>>,
    /// For the second robot, when the first robot's troubles end. They can hold that robot in its way.
    pub first_robot_settles_at: f64,
    /// The times during which the goal is sent in a frame that does not exist.
    pub bad_goals: Vec<Range<f64>>,
    pub steps_per_scan: u32,
    /// A transform arrives this many steps after the scan that has the same stamp.
    pub tf_lag_steps: usize,
    /// How often the goal is published with `Trouble::GoalStream`.
    pub steps_per_goal: u32,
}

impl Mission {
    /// A mission for the tuned disc, with no trouble.
    pub fn plain(mode: Mode, building: Floor, start: Xy, goal: Xy) -> Self {
        Self {
            seed: 0,
            mode,
            setup: Setup::Tuned,
            chassis: Chassis::Disc,
            controller: Controller::default(),
            may_reverse: false,
            building,
            other_floor: None,
            ramp: Ramp::default(),
            camera_mounting_error: Xy::zeros(),
            start,
            start_yaw: None,
            goal,
            goal_yaw: 0.0,
            params: Setup::Tuned.robot_params(Chassis::Disc, false),
            troubles: Vec::new(),
            obstacles: Vec::new(),
            walkers: Vec::new(),
            events: Vec::new(),
            tf_dropouts: Vec::new(),
            sensor_dropouts: Vec::new(),
            outage: None,
            second_robot: None,
            first_robot_settles_at: 0.0,
            bad_goals: Vec::new(),
            steps_per_scan: 2,
            tf_lag_steps: 0,
            steps_per_goal: 1,
        }
    }

    pub fn set_param(&mut self, name: &'static str, value: impl Into<Value>) {
        self.params.push((name, value.into()));
    }

    /// Replaces the robot and all its parameters.
    pub fn set_robot(&mut self, setup: Setup, chassis: Chassis, may_reverse: bool) {
        self.setup = setup;
        self.chassis = chassis;
        self.may_reverse = may_reverse;
        self.params = setup.robot_params(chassis, may_reverse);
    }

    /// Gives both robots this controller.
    pub fn set_controller(&mut self, controller: Controller) {
        self.controller = controller;
        if let Some(second_robot) = &mut self.second_robot {
            second_robot.controller = controller;
        }
    }

    /// Adds a tall box that is there all the time.
    pub fn add_box(&mut self, area: Area) {
        self.obstacles.push(Obstacle::tall(area, FOR_EVER));
    }

    /// Adds a camera whose owner has set its `min_obstacle_height`. With `shares_a_layer`, the lidar
    /// and the camera mark and clear the same voxels.
    pub fn add_camera(&mut self, shares_a_layer: bool) {
        self.add_camera_without_heights(shares_a_layer);
        self.set_param("camera.min_obstacle_height", FLOOR_MARGIN);
    }

    /// Like `add_camera`, but the planner has to find the floor by itself.
    pub fn add_camera_without_heights(&mut self, shares_a_layer: bool) {
        if self.setup == Setup::Tuned {
            self.set_param("observation_sources", "scan camera");
        } else {
            self.set_param("observation_sources", "camera");
        }
        self.set_param("camera.topic", "camera/points");
        self.set_param("camera.data_type", "PointCloud2");
        if shares_a_layer {
            self.set_param("scan.plugin", "VoxelLayer");
            self.set_param("camera.layer", "scan");
        }
    }

    pub fn has_camera(&self) -> bool {
        self.has_param("camera.data_type")
    }

    pub fn has_param(&self, name: &str) -> bool {
        self.params.iter().any(|(known, _)| *known == name)
    }

    /// A sensor's index among the engine's sources. Those that `observation_sources` names come
    /// before those of `scan_topics`.
    pub fn source_index(&self, sensor: Sensor) -> usize {
        let is_camera_first = self.has_camera() && self.setup != Setup::Tuned;
        match sensor {
            Sensor::Lidar => usize::from(is_camera_first),
            Sensor::Camera => usize::from(!is_camera_first),
        }
    }

    /// Whether the robot has arrived only when it has the goal's heading. The engine does not ask
    /// that of a cart that has no `motion_model`, but Nav2's goal checker does.
    pub fn needs_goal_heading(&self) -> bool {
        match self.chassis {
            Chassis::Disc => false,
            Chassis::Cart => self.setup == Setup::Tuned || self.mode != Mode::ActiveGoal,
            Chassis::Car => true,
        }
    }

    /// Whether the robot can drive into a place that it cannot leave.
    pub fn can_be_trapped(&self) -> bool {
        self.chassis == Chassis::Car && !self.may_reverse
    }

    pub fn is_on_other_floor(&self, time: f64) -> bool {
        self.other_floor.is_some() && time < LIFT_ARRIVES_AT
    }

    /// When the goal is first sent.
    pub fn starts_at(&self) -> f64 {
        if self.has(Trouble::FloorChange) {
            GOAL_AFTER_LIFT_AT
        } else {
            0.0
        }
    }

    /// How far from an obstacle the planner must keep the robot's body at the start, in metres.
    pub fn padding(&self) -> f64 {
        let extra_radius = self.number("robot_radius", RADIUS) - RADIUS;
        extra_radius + self.number("footprint_padding", self.setup.padding(self.chassis))
    }

    /// A passage with this many metres on each side of its middle is open despite any noise.
    pub fn clearly_open_radius(&self) -> f64 {
        if self.setup == Setup::Tuned {
            self.chassis.clearly_open_radius()
        } else {
            // The middle of a passage may lie on the edge between two cells.
            RADIUS + SIDE_ROOM - 0.01
        }
    }

    /// A passage with less than this on each side of its middle is shut despite any noise.
    pub fn clearly_shut_radius(&self) -> f64 {
        RADIUS + self.padding() - 0.1
    }

    pub fn has(&self, trouble: Trouble) -> bool {
        self.troubles.contains(&trouble)
    }

    /// The value that a real-valued parameter has at the start.
    pub fn number(&self, name: &str, default: f64) -> f64 {
        match self.params.iter().rfind(|(known, _)| *known == name) {
            Some((_, Value::Float(value))) => *value,
            _ => default,
        }
    }

    /// How far from the goal the path may end. It is 0 unless a box covers the goal.
    pub fn tolerance(&self) -> f64 {
        if self.has(Trouble::CoveredGoal) {
            self.number("tolerance", self.setup.goal_tolerance())
        } else {
            0.0
        }
    }

    /// Whether the middle of the body can get from a point to the goal over a floor's free cells.
    pub fn has_path(&self, floor: &Floor, from: Xy) -> bool {
        let tolerance = (self.tolerance() - self.chassis.centre_offset()).max(0.0);
        floor.shortest_path(from, self.goal, tolerance).is_some()
    }

    /// Whether there is a way from a pose to the goal that the planner cannot be excused for
    /// missing. The solid cells of `world` are the obstacles themselves.
    pub fn has_clear_way(&self, world: &Floor, from: SimPose) -> bool {
        let wide_passages = world.inflated(self.clearly_open_radius());
        // A robot that stands near an obstacle can first drive away from it.
        let Some(position) = wide_passages.nearest_free_point(from.position, 0.4) else {
            return false;
        };
        if !self.has_path(&wide_passages, position) {
            return false;
        }
        // The wide passages of a tuned robot have room to turn round, if it can do so at all.
        let can_turn_anywhere = self.setup == Setup::Tuned && !self.can_be_trapped();
        if !self.chassis.has_footprint() || can_turn_anywhere {
            return true;
        }
        let yaw = from.yaw;
        can_drive_to_goal(self, world, from)
            || (self.may_reverse && can_drive_to_goal(self, world, SimPose { position, yaw }))
    }

    pub fn start_pose(&self) -> SimPose {
        SimPose {
            position: self.start,
            yaw: self.start_yaw.unwrap_or_default(),
        }
    }

    /// The building with the obstacles that stay for ever, and with the keepout zones.
    pub fn final_floor(&self) -> Floor {
        let mut floor = self.building.clone();
        for obstacle in &self.obstacles {
            if obstacle.during.end.is_infinite() {
                floor.fill(obstacle.area, true);
            }
        }
        for (_, event) in &self.events {
            if let Event::Keepout(zone) = event {
                floor.fill(*zone, true);
            }
        }
        floor
    }

    /// Like `final_floor`, with the obstacles that go away too.
    pub fn floor_with_all_obstacles(&self) -> Floor {
        let areas = self.obstacles.iter().map(|obstacle| obstacle.area);
        self.final_floor().with(areas)
    }

    /// The time of the mission's last change. After it, the world stays as it is.
    pub fn settled_at(&self) -> f64 {
        let obstacles = self.obstacles.iter().map(|obstacle| &obstacle.during);
        let spans = obstacles
            .chain(self.walkers.iter().map(|walker| &walker.during))
            .chain(&self.tf_dropouts)
            .chain(&self.sensor_dropouts)
            .chain(self.outage.iter().map(|outage| &outage.during))
            .chain(&self.bad_goals);
        spans
            .flat_map(|span| [span.start, span.end])
            .chain(self.events.iter().map(|(time, _)| *time))
            .chain([self.first_robot_settles_at])
            .filter(|time| time.is_finite())
            .fold(self.starts_at(), f64::max)
    }
}
