//! All that a mission is made of. Times are seconds from its start.

use std::ops::Range;

use astar_planner::Value;

use super::camera::FLOOR_MARGIN;
use super::chassis::Chassis;
use super::floor::{Area, Floor, Xy};

/// Of the disc.
pub const RADIUS: f64 = 0.2;
/// A cell's diagonal, 3 cm of localisation error, and 5 cm for the follower's cutting of corners.
pub const PADDING: f64 = 0.15;
pub const SPEED: f64 = 0.6;
/// The default `obstacle_max_range`.
pub const MARKING_RANGE: f64 = 2.5;
/// With less room than this on each side, a way is shut.
pub const SURELY_SHUT: f64 = RADIUS + PADDING - 0.1;
pub const STEP: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    UnmappedBoxes,
    /// The robot has a depth camera too, and only that sees some of the boxes.
    LowAndOverhanging,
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
    GoalStream,
    SettingsChanged,
}

impl Trouble {
    /// Whether the world, or the robot's idea of it, changes.
    pub fn moves_something(self) -> bool {
        use Trouble::{ClockResets, Doors, People, PoseJumps, SettingsChanged, Slam};
        matches!(
            self,
            Doors | People | PoseJumps | ClockResets | Slam | SettingsChanged
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    ActiveGoal,
    /// Asks once a second, and clears the costmap after a failure.
    Tree,
}

/// Something solid that is not on the map. It does not appear on top of the robot, but waits.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub area: Area,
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

    pub fn is_seen_by_the_lidar(&self) -> bool {
        (self.heights[0]..self.heights[1]).contains(&0.2)
    }
}

/// Walks from one end of a line to the other and back, resting at each.
#[derive(Clone, Debug)]
pub struct Walker {
    pub ends: [Xy; 2],
    pub speed: f64,
    pub rest: f64,
    pub during: Range<f64>,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// The robot's idea of its pose is off by this much, in metres and radians, until the next one.
    PoseError(Xy, f64),
    /// The clock goes back to zero. A simulator also puts the robot back at its start.
    ClockReset {
        returns_to_start: bool,
    },
    Set(&'static str, Value),
    /// A path is asked for as soon as this is acknowledged.
    Keepout(Area),
}

#[derive(Clone)]
pub struct Mission {
    /// Of the noise.
    pub seed: u64,
    pub mode: Mode,
    pub chassis: Chassis,
    pub building: Floor,
    pub start: Xy,
    pub goal: Xy,
    pub goal_yaw: f64,
    pub params: Vec<(&'static str, Value)>,
    pub troubles: Vec<Trouble>,
    pub obstacles: Vec<Obstacle>,
    pub walkers: Vec<Walker>,
    pub events: Vec<(f64, Event)>,
    pub no_tf: Vec<Range<f64>>,
    pub no_scans: Vec<Range<f64>>,
    /// While the goal is in a frame that does not exist.
    pub bad_goals: Vec<Range<f64>>,
    pub steps_per_scan: u32,
    /// A transform arrives this many steps after the scan with its stamp.
    pub tf_lag: usize,
    /// With a stream of goals.
    pub steps_per_goal: u32,
}

impl Mission {
    /// One with no trouble.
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
            no_tf: Vec::new(),
            no_scans: Vec::new(),
            bad_goals: Vec::new(),
            steps_per_scan: 2,
            tf_lag: 0,
            steps_per_goal: 1,
        }
    }

    pub fn set_chassis(&mut self, chassis: Chassis, goal_yaw: f64) {
        (self.chassis, self.goal_yaw) = (chassis, goal_yaw);
        self.params.extend(chassis.params());
    }

    /// Whether the middle of the body gets from a point to the goal over the free cells of a floor.
    pub fn has_way(&self, floor: &Floor, from: Xy) -> bool {
        floor
            .route(
                from,
                self.goal,
                (self.tolerance() - self.chassis.offset()).max(0.0),
            )
            .is_some()
    }

    pub fn has(&self, trouble: Trouble) -> bool {
        self.troubles.contains(&trouble)
    }

    pub fn add_box(&mut self, area: Area) {
        self.obstacles
            .push(Obstacle::tall(area, 0.0..f64::INFINITY));
    }

    /// With `shares_a_layer`, the lidar and the camera mark and clear the same voxels.
    pub fn add_camera(&mut self, shares_a_layer: bool) {
        self.troubles
            .extend((!self.has(Trouble::LowAndOverhanging)).then_some(Trouble::LowAndOverhanging));
        self.params.extend([
            ("observation_sources", "scan camera".into()),
            ("camera.data_type", "PointCloud2".into()),
            ("camera.min_obstacle_height", FLOOR_MARGIN.into()),
        ]);
        if shares_a_layer {
            self.params.extend([
                ("scan.plugin", "VoxelLayer".into()),
                ("camera.layer", "scan".into()),
            ]);
        }
    }

    /// The value of a real parameter at the start.
    pub fn number(&self, name: &str, default: f64) -> f64 {
        match self.params.iter().rfind(|(known, _)| *known == name) {
            Some((_, Value::Float(value))) => *value,
            _ => default,
        }
    }

    /// How far from a covered goal the robot may stop, at the corner of a square tolerance.
    pub fn tolerance(&self) -> f64 {
        if self.has(Trouble::CoveredGoal) {
            self.number("tolerance", 0.25)
        } else {
            0.0
        }
    }

    /// The building with all that stays in it, keepout zones included.
    pub fn in_the_end(&self) -> Floor {
        let lasting = self
            .obstacles
            .iter()
            .filter(|obstacle| obstacle.during.end.is_infinite());
        let zones = self.events.iter().filter_map(|(_, event)| {
            if let Event::Keepout(zone) = event {
                Some(*zone)
            } else {
                None
            }
        });
        self.building
            .with(lasting.map(|obstacle| obstacle.area).chain(zones))
    }

    /// When the last trouble that comes and goes has gone.
    pub fn calm_from(&self) -> f64 {
        let spans = self
            .obstacles
            .iter()
            .map(|o| &o.during)
            .chain(self.walkers.iter().map(|w| &w.during));
        let spans = spans
            .chain(&self.no_tf)
            .chain(&self.no_scans)
            .chain(&self.bad_goals);
        let ends = spans.map(|span| {
            if span.end.is_finite() {
                span.end
            } else {
                span.start
            }
        });
        ends.chain(self.events.iter().map(|(time, _)| *time))
            .fold(0.0, f64::max)
    }
}
