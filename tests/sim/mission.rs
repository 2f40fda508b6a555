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

/// The radius of the disc, and half the width of the cart and the car.
pub const RADIUS: f64 = 0.2;
/// This covers a cell's diagonal, 3 cm of localisation error, and 5 cm of controller error.
pub const PADDING: f64 = 0.15;
/// The robot's top speed in metres per second.
pub const SPEED: f64 = 0.6;
/// The default of `obstacle_max_range`.
pub const MARKING_RANGE: f64 = 2.5;
/// A passage with less room than this on each side of its middle is shut despite any noise.
pub const CLEARLY_SHUT_RADIUS: f64 = RADIUS + PADDING - 0.1;
/// The time step of the simulation.
pub const STEP: f64 = 0.05;
pub const FOR_EVER: Range<f64> = 0.0..f64::INFINITY;

/// The kinds of problem that a mission can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    UnmappedBoxes,
    /// Some boxes are below or above the lidar's plane. The robot has a depth camera to see them.
    LowAndOverhanging,
    /// A box stands on the goal.
    CoveredGoal,
    Doors,
    People,
    PoseJitter,
    PoseJumps,
    TfDropouts,
    SensorDropouts,
    ClockResets,
    Slam,
    SlowSearches,
    /// The goal is sent again and again, as a tracker sends it.
    GoalStream,
    SettingsChanged,
}

impl Trouble {
    /// Whether the world, or what the robot is told about it, changes during the mission.
    pub fn changes_the_world(self) -> bool {
        use Trouble::{ClockResets, Doors, People, PoseJumps, SettingsChanged, Slam};
        matches!(
            self,
            Doors | People | PoseJumps | ClockResets | Slam | SettingsChanged
        )
    }
}

/// How the goal is given to the planner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It is published on `goal_pose`.
    ActiveGoal,
    /// A behaviour tree requests a path once a second, and clears the costmap after a failure.
    Tree,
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
    /// A keepout zone is set, and the goal is sent again at once.
    Keepout(Area),
}

#[derive(Clone)]
pub struct Mission {
    /// The seed for all the noise of the simulation.
    pub seed: u64,
    pub mode: Mode,
    pub chassis: Chassis,
    pub building: Floor,
    pub start: Xy,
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
    /// The times during which the goal is sent in a frame that does not exist.
    pub bad_goals: Vec<Range<f64>>,
    pub steps_per_scan: u32,
    /// A transform arrives this many steps after the scan that has the same stamp.
    pub tf_lag_steps: usize,
    /// How often the goal is published with `Trouble::GoalStream`.
    pub steps_per_goal: u32,
}

impl Mission {
    /// A mission for the disc, with no trouble.
    pub fn plain(mode: Mode, building: Floor, start: Xy, goal: Xy) -> Self {
        let params = vec![
            ("robot_radius", RADIUS.into()),
            ("footprint_padding", PADDING.into()),
            ("landmarks", 0.into()),
            ("managed", (mode == Mode::Tree).into()),
        ];
        Self {
            seed: 0,
            mode,
            chassis: Chassis::Disc,
            building,
            start,
            goal,
            goal_yaw: 0.0,
            params,
            troubles: Vec::new(),
            obstacles: Vec::new(),
            walkers: Vec::new(),
            events: Vec::new(),
            tf_dropouts: Vec::new(),
            sensor_dropouts: Vec::new(),
            bad_goals: Vec::new(),
            steps_per_scan: 2,
            tf_lag_steps: 0,
            steps_per_goal: 1,
        }
    }

    pub fn set_param(&mut self, name: &'static str, value: impl Into<Value>) {
        self.params.push((name, value.into()));
    }

    pub fn set_chassis(&mut self, chassis: Chassis, goal_yaw: f64) {
        self.chassis = chassis;
        self.goal_yaw = goal_yaw;
        self.params.extend(chassis.params());
    }

    /// Adds a tall box that is there all the time.
    pub fn add_box(&mut self, area: Area) {
        self.obstacles.push(Obstacle::tall(area, FOR_EVER));
    }

    /// With `shares_a_layer`, the lidar and the camera mark and clear the same voxels.
    pub fn add_camera(&mut self, shares_a_layer: bool) {
        if !self.has(Trouble::LowAndOverhanging) {
            self.troubles.push(Trouble::LowAndOverhanging);
        }
        self.set_param("observation_sources", "scan camera");
        self.set_param("camera.data_type", "PointCloud2");
        self.set_param("camera.min_obstacle_height", FLOOR_MARGIN);
        if shares_a_layer {
            self.set_param("scan.plugin", "VoxelLayer");
            self.set_param("camera.layer", "scan");
        }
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
            self.number("tolerance", 0.25)
        } else {
            0.0
        }
    }

    /// Whether the middle of the body can get from a point to the goal over a floor's free cells.
    pub fn has_path(&self, floor: &Floor, from: Xy) -> bool {
        let tolerance = (self.tolerance() - self.chassis.centre_offset()).max(0.0);
        floor.shortest_path(from, self.goal, tolerance).is_some()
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

    /// The time of the mission's last change. After it, the world stays as it is.
    pub fn settled_at(&self) -> f64 {
        let obstacles = self.obstacles.iter().map(|obstacle| &obstacle.during);
        let spans = obstacles
            .chain(self.walkers.iter().map(|walker| &walker.during))
            .chain(&self.tf_dropouts)
            .chain(&self.sensor_dropouts)
            .chain(&self.bad_goals);
        spans
            .flat_map(|span| [span.start, span.end])
            .chain(self.events.iter().map(|(time, _)| *time))
            .filter(|time| time.is_finite())
            .fold(0.0, f64::max)
    }
}
