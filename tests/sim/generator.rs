//! Generates a random mission from a seed.

use std::f64::consts::TAU;
use std::ops::Range;

use fastrand::Rng;

use super::building::{PUBLIC_BUILDINGS, random_building};
use super::chassis::Chassis;
use super::floor::Floor;
use super::geometry::{Area, SimPose, Xy, cell_of, direction, path_length, random_between, xy};
use super::mission::{
    CLEARLY_SHUT_RADIUS, Event, FOR_EVER, Mission, Mode, Obstacle, SPEED, Trouble, Walker,
};

/// The probability with which a mission has each kind of trouble.
pub const TROUBLE_PROBABILITIES: [(Trouble, f64); 14] = [
    (Trouble::UnmappedBoxes, 0.55),
    (Trouble::LowAndOverhanging, 0.3),
    (Trouble::CoveredGoal, 0.16),
    (Trouble::Doors, 0.25),
    (Trouble::People, 0.22),
    (Trouble::PoseJitter, 0.5),
    (Trouble::PoseJumps, 0.17),
    (Trouble::TfDropouts, 0.2),
    (Trouble::SensorDropouts, 0.2),
    (Trouble::ClockResets, 0.17),
    (Trouble::Slam, 0.17),
    (Trouble::SlowSearches, 0.35),
    (Trouble::GoalStream, 0.35),
    (Trouble::SettingsChanged, 0.25),
];
/// The range of the distance from the start to the goal, before any obstacle is added.
const PATH_LENGTHS: Range<f64> = 8.0..35.0;
/// No obstacle or zone comes nearer than this to the start or the goal.
const CLEARANCE_AT_ENDS: f64 = 1.2;

/// In the end, the mission's goal is either clearly reachable or clearly unreachable.
pub fn random_mission(seed: u64, chassis: Chassis) -> Mission {
    let mut rng = Rng::with_seed(seed);
    let troubles = random_troubles(&mut rng, chassis);
    let may_be_unreachable = rng.f64() < 0.25;
    let is_public = rng.f64() < 0.12 && !PUBLIC_BUILDINGS.is_empty();
    // Missions are drawn until one fits all of its troubles, and is a clear case.
    loop {
        let building = if is_public {
            PUBLIC_BUILDINGS[rng.usize(..PUBLIC_BUILDINGS.len())].clone()
        } else {
            random_building(&mut rng, if chassis.has_footprint() { 1.3 } else { 1.0 })
        };
        let Some(mut builder) = MissionBuilder::new(seed, chassis, building, &mut rng) else {
            continue;
        };
        builder.mission.troubles.clone_from(&troubles);
        let all_fit = troubles
            .iter()
            .all(|&trouble| builder.add(trouble).is_some());
        if all_fit && is_clear_case(&builder.mission, may_be_unreachable) {
            return builder.mission;
        }
    }
}

fn random_troubles(rng: &mut Rng, chassis: Chassis) -> Vec<Trouble> {
    let mut troubles = Vec::new();
    for (trouble, probability) in TROUBLE_PROBABILITIES {
        // A camera that looks ahead cannot protect a robot that reverses, or swings its corners.
        let is_possible = !(chassis.has_footprint() && trouble == Trouble::LowAndOverhanging);
        if rng.f64() < probability && is_possible {
            troubles.push(trouble);
        }
    }
    troubles
}

fn is_clear_case(mission: &Mission, may_be_unreachable: bool) -> bool {
    let floor = mission.final_floor();
    let has_path_for = |radius| mission.has_path(&floor.inflated(radius), mission.start);
    if has_path_for(mission.chassis.clearly_open_radius()) {
        return true;
    }
    may_be_unreachable && mission.tolerance() == 0.0 && !has_path_for(CLEARLY_SHUT_RADIUS)
}

fn random_free_point(floor: &Floor, rng: &mut Rng) -> Xy {
    loop {
        let point = floor.size().component_mul(&xy(rng.f64(), rng.f64()));
        if !floor.is_solid(cell_of(point)) {
            return point;
        }
    }
}

/// Adds troubles to a mission. Its functions return `None` if a trouble does not fit the building.
struct MissionBuilder<'a> {
    mission: Mission,
    /// The shortest path around the obstacles that have been added so far. Troubles are put on it.
    path: Vec<Xy>,
    rng: &'a mut Rng,
}

impl<'a> MissionBuilder<'a> {
    /// Chooses the start, the goal and the robot's settings.
    fn new(seed: u64, chassis: Chassis, building: Floor, rng: &'a mut Rng) -> Option<Self> {
        let open_radius = chassis.clearly_open_radius();
        let inflated = building.inflated(open_radius + 0.1);
        let start = random_free_point(&inflated, rng);
        let goal = random_free_point(&inflated, rng);
        // A car's body is not centred on its origin, so it needs more room to have any heading.
        let offset = chassis.centre_offset();
        let is_cramped = |end| {
            building
                .touched_by_disc(end, open_radius + offset)
                .is_some()
        };
        if offset > 0.0 && (is_cramped(start) || is_cramped(goal)) {
            return None;
        }
        let path = inflated.shortest_path(start, goal, 0.0)?;
        if !PATH_LENGTHS.contains(&path_length(&path)) {
            return None;
        }

        let mode = if seed.is_multiple_of(2) {
            Mode::ActiveGoal
        } else {
            Mode::Tree
        };
        let mut mission = Mission::plain(mode, building, start, goal);
        mission.seed = seed;
        let mut builder = Self { mission, path, rng };
        builder.choose_settings();
        if chassis.has_footprint() {
            let goal_yaw = builder.between(0.0, TAU);
            builder.mission.set_chassis(chassis, goal_yaw);
        }
        Some(builder)
    }

    fn choose_settings(&mut self) {
        let mission = &mut self.mission;
        let rng = &mut *self.rng;
        mission.steps_per_scan = if rng.f64() < 0.25 { 2 } else { 4 };
        mission.tf_lag_steps = rng.usize(..3);
        // With a Nav2 file, marks never expire.
        let lifetime = if mission.mode == Mode::Tree && rng.bool() {
            0.0
        } else {
            [10.0, 30.0][rng.usize(..2)]
        };
        mission.set_param("obstacle_lifetime", lifetime);
        mission.set_param("landmarks", if rng.f64() < 0.2 { 2 } else { 0 });
        mission.set_param("heuristic", if rng.bool() { "octile" } else { "euclidean" });
    }

    fn add(&mut self, trouble: Trouble) -> Option<()> {
        match trouble {
            Trouble::UnmappedBoxes => {
                for _ in 0..self.rng.usize(1..=3) {
                    self.add_box(Obstacle::TALL)?;
                }
            }
            Trouble::LowAndOverhanging => self.add_low_and_overhanging_boxes()?,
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
            Trouble::ClockResets => {
                let time = self.random_time().max(2.0);
                let returns_to_start = self.rng.bool();
                self.add_event(time, Event::ClockReset { returns_to_start });
            }
            Trouble::GoalStream => {
                self.mission.steps_per_goal = [1, 1, 10][self.rng.usize(..3)];
                if self.rng.f64() < 0.3 {
                    self.mission.bad_goals = self.random_spans(0.6, 1.5);
                }
            }
            Trouble::SettingsChanged => self.change_settings()?,
            // The simulation does these by itself.
            Trouble::PoseJitter | Trouble::Slam | Trouble::SlowSearches => {}
        }
        Some(())
    }

    /// Most boxes close a passage from wall to wall. The others stand freely on the path.
    fn add_box(&mut self, heights: [f64; 2]) -> Option<()> {
        let size = xy(self.between(0.3, 1.0), self.between(0.3, 1.0));
        let area = if self.rng.f64() < 0.65 {
            self.random_barrier()?.0
        } else {
            Area::around(self.random_point_on_path().0, size)
        };
        self.check_clear_of_ends(area)?;
        let mission = &mut self.mission;
        mission.obstacles.push(Obstacle {
            area,
            heights,
            during: FOR_EVER,
        });
        let inflated = mission
            .final_floor()
            .inflated(mission.chassis.clearly_open_radius());
        if let Some(path) = inflated.shortest_path(mission.start, mission.goal, 0.0) {
            self.path = path;
        }
        Some(())
    }

    fn add_low_and_overhanging_boxes(&mut self) -> Option<()> {
        self.mission.add_camera(self.rng.bool());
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

    fn cover_goal(&mut self) {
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
    fn add_door(&mut self) -> Option<()> {
        let (area, arrival) = self.random_barrier()?;
        let shuts_at = (arrival - self.between(2.0, 8.0)).max(0.0);
        let opens_at = if self.rng.f64() < 0.8 {
            arrival + self.between(1.0, 40.0)
        } else {
            f64::INFINITY
        };
        self.check_clear_of_ends(area)?;
        let door = Obstacle::tall(area, shuts_at..opens_at);
        self.mission.obstacles.push(door);
        Some(())
    }

    /// The person crosses the robot's path, and walks up to 4 m to each side of it.
    fn add_walker(&mut self) -> Option<()> {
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
        let enters_at = (arrival - self.between(3.0, 12.0)).max(0.0);
        let leaves_at = arrival + self.between(3.0, 20.0);
        let walker = Walker {
            ends,
            speed: self.between(0.6, 1.4),
            rest: self.between(0.0, 3.0),
            during: enters_at..leaves_at,
        };
        self.mission.walkers.push(walker);
        Some(())
    }

    /// Localisation jumps to a wrong pose, and is corrected a few seconds later.
    fn add_pose_jumps(&mut self) {
        for span in self.random_spans(1.0, 4.0) {
            let error = SimPose {
                position: direction(self.between(0.0, TAU)) * self.between(0.15, 0.45),
                yaw: self.between(-0.08, 0.08),
            };
            self.add_event(span.start, Event::PoseError(error));
            self.add_event(span.end, Event::PoseError(SimPose::default()));
        }
    }

    /// Changes one parameter, and usually also sets a keepout zone ahead of the robot.
    fn change_settings(&mut self) -> Option<()> {
        let choices = [
            ("inflation_radius", self.between(0.4, 1.2)),
            ("cost_travel_multiplier", self.between(1.0, 5.0)),
            ("cost_scaling_factor", self.between(2.0, 8.0)),
            ("footprint_padding", self.between(0.15, 0.17)),
        ];
        let (name, value) = choices[self.rng.usize(..choices.len())];
        let time = self.random_time();
        self.add_event(time, Event::SetParameter(name, value.into()));
        if self.rng.f64() < 0.7 {
            let (zone, arrival) = self.random_barrier()?;
            let time = (arrival - self.between(4.0, 8.0)).max(1.0);
            self.check_clear_of_ends(zone)?;
            self.add_event(time, Event::Keepout(zone));
        }
        Some(())
    }

    fn add_event(&mut self, time: f64, event: Event) {
        self.mission.events.push((time, event));
    }

    /// An area that closes the path from wall to wall, and the time at which the robot would get
    /// there. It is the shortest of a few random ones.
    fn random_barrier(&mut self) -> Option<(Area, f64)> {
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

    fn check_clear_of_ends(&self, area: Area) -> Option<()> {
        let ends = [self.mission.start, self.mission.goal];
        let is_clear = ends
            .iter()
            .all(|&end| area.distance(end) > CLEARANCE_AT_ENDS);
        is_clear.then_some(())
    }

    /// A point on the path, and the time at which the robot would get there.
    fn random_point_on_path(&mut self) -> (Xy, f64) {
        let index = (self.path.len() as f64 * self.between(0.2, 0.85)) as usize;
        (self.path[index], path_length(&self.path[..=index]) / SPEED)
    }

    /// A time at which the robot would still be driving.
    fn random_time(&mut self) -> f64 {
        self.between(0.0, 0.9 * path_length(&self.path) / SPEED)
    }

    /// One to three spans of time that do not overlap, with durations in the given range.
    fn random_spans(&mut self, shortest: f64, longest: f64) -> Vec<Range<f64>> {
        let mut spans = Vec::new();
        let mut end = 0.0;
        for _ in 0..self.rng.usize(1..=3) {
            let start = end + 1.0 + self.random_time() / 1.5;
            end = start + self.between(shortest, longest);
            spans.push(start..end);
        }
        spans
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        random_between(self.rng, low, high)
    }
}
