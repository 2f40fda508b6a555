//! One robot's part of a mission: its engine, its client, its sensors and its judge.

use std::hash::{DefaultHasher, Hasher};

use astar_planner::{Point, Pose};
use fastrand::Rng;

use super::job_times::set_job_times;
use super::planted_fault::{FALSE_ARRIVAL_DISTANCE, PlantedFault};
use super::sensing::Sensing;
use crate::sim::client::{Client, ClientEvent};
use crate::sim::floor::Floor;
use crate::sim::geometry::Xy;
use crate::sim::judge::{Judge, Verdict};
use crate::sim::mission::{Event, Mission, Mode, NEW_MAP_AT, STEP, Trouble};
use crate::sim::people::RobotInScene;
use crate::sim::robot::Robot;
use crate::sim::route_changes::RouteChanges;
use crate::sim::scene::Scene;
use crate::sim::setup;
use crate::sim::slam::{MapMessage, Slam};
use crate::sim::virtual_node::{VirtualNode, positions};

const STEPS_PER_SLAM_MAP: u32 = 60;
/// Finding out whether the goal is reachable is slow, so it is done only this often.
const STEPS_PER_REACHABILITY_CHECK: u32 = 100;
/// A keepout zone is not set while the robot is nearer to it than this.
const MIN_DISTANCE_TO_NEW_ZONE: f64 = 1.5;
/// The cost of a cell that holds an obstacle.
const LETHAL: u8 = 254;

/// How a drive has ended without breaking a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Arrived,
    /// There is no way to the goal, and the robot has given up.
    NoPath,
    /// The robot has run into something, for a cause that excuses it. It has no bumper, so it cannot
    /// drive on.
    Contact,
    /// It is the second robot, and the two robots have shut each other's only way.
    TakenAway,
}

pub struct Drive<'a> {
    pub mission: &'a Mission,
    pub node: VirtualNode,
    pub robot: Robot,
    pub judge: Judge<'a>,
    pub routes: RouteChanges,
    /// The robot's true position at each step.
    pub trail: Vec<Xy>,
    pub delivered_paths: Vec<PathChecksum>,
    /// `None` while the robot is on its way, and after a rule has been broken.
    pub ending: Option<Ending>,
    fault: Option<PlantedFault>,
    client: Client<'a>,
    sensing: Sensing<'a>,
    slam: Option<Slam<'a>>,
    future_events: Vec<&'a (f64, Event)>,
    rng: Rng,
}

/// Identifies a path that the robot was given, for comparing two builds of the planner.
pub struct PathChecksum {
    pub time: f64,
    pub pose_count: usize,
    pub checksum: u64,
}

impl<'a> Drive<'a> {
    pub(super) fn new(mission: &'a Mission, fault: Option<PlantedFault>) -> Self {
        let mut rng = Rng::with_seed(mission.seed);
        let mut node = VirtualNode::new(setup::settings(mission));
        set_job_times(&mut node, mission, rng.fork());
        let mut slam = None;
        if mission.has(Trouble::Slam) {
            slam = Some(Slam::new(&mission.building, mission.goal));
        } else {
            let first_floor = mission.other_floor.as_ref().unwrap_or(&mission.building);
            node.send_map(MapMessage::of(first_floor));
        }
        Self {
            mission,
            node,
            robot: Robot::new(mission, rng.fork()),
            judge: Judge::new(mission),
            routes: RouteChanges::default(),
            trail: Vec::new(),
            delivered_paths: Vec::new(),
            ending: None,
            fault,
            client: Client::new(mission, rng.fork()),
            sensing: Sensing::new(mission, fault, rng.fork()),
            slam,
            future_events: mission.events.iter().collect(),
            rng,
        }
    }

    /// It is `None` once the robot has finished, because it then leaves the building.
    pub(super) fn robot_in_scene(&self) -> Option<RobotInScene> {
        self.ending.is_none().then(|| self.robot.in_scene())
    }

    /// `run_due_events` must have been called for this step.
    pub(super) fn step(&mut self, step: u32, scene: &Scene) -> Verdict {
        let time = self.node.time;
        self.send_maps(step);
        self.sensing.measure(step, &self.node, &self.robot, scene);
        self.sensing
            .deliver(&mut self.node, &mut self.judge, &scene.floor);
        self.judge.note_world(time, scene, &self.robot);
        for event in self
            .client
            .tick(step, &mut self.node, &mut self.robot, scene)
        {
            self.handle_client_event(event)?;
        }
        if step == step_at(self.mission.starts_at()) {
            self.check_marks_after_lift()?;
        }

        if self.reports_arrival() {
            self.judge.check_arrival(&self.robot)?;
            self.ending = Some(Ending::Arrived);
            return Ok(());
        }
        if self.mission.mode == Mode::ActiveGoal {
            let status = self.node.status("goal");
            self.judge.check_stop_rule(time, &self.robot, status)?;
        }
        self.trail.push(self.robot.true_pose.position);
        if let Some(touched) = self.robot.drive(scene) {
            self.judge.check_contact(time, touched, &self.robot)?;
            self.ending = Some(Ending::Contact);
        } else if step.is_multiple_of(STEPS_PER_REACHABILITY_CHECK) {
            self.judge.check_time_limit(time, &self.robot)?;
            if self.judge.has_given_up(time) && !self.judge.is_goal_reachable(&self.robot) {
                self.ending = Some(Ending::NoPath);
            }
        }
        Ok(())
    }

    /// Whether the engine or, under a behaviour tree, Nav2's goal checker says that the robot has
    /// arrived.
    fn reports_arrival(&self) -> bool {
        if self.fault == Some(PlantedFault::FalseArrival) {
            return self.robot.has_path_left_within(FALSE_ARRIVAL_DISTANCE);
        }
        match self.mission.mode {
            Mode::ActiveGoal => self.node.status("goal") == "reached",
            Mode::Tree | Mode::ValidatingTree => self.robot.is_at_path_end(),
        }
    }

    fn handle_client_event(&mut self, event: ClientEvent) -> Verdict {
        let time = self.node.time;
        match event {
            ClientEvent::Published(path) => {
                if path.is_empty() && self.fault == Some(PlantedFault::NoStop) {
                    return Ok(());
                }
                self.follow(&path);
                self.judge.check_published_path(time, &path, &self.robot)
            }
            ClientEvent::Answered { path, requested_at } => {
                self.follow(&path);
                self.judge.check_answer(requested_at, &path, &self.robot)
            }
            ClientEvent::Refused(status) => self.judge.check_refusal(time, status),
            ClientEvent::Validated => self.judge.check_validation(time, &self.robot),
            ClientEvent::ClearedCostmap => {
                self.judge
                    .note_cleared_costmap(time, self.robot.true_pose.position);
                Ok(())
            }
            ClientEvent::TryFailed { cause, began_at } => {
                self.judge.note_failed_try(time, began_at, cause);
                Ok(())
            }
            ClientEvent::CannotRecover => {
                self.judge.forget_failed_tries();
                Ok(())
            }
            ClientEvent::Aborted => self.judge.check_abort(),
        }
    }

    fn follow(&mut self, path: &[Pose]) {
        let time = self.node.time;
        self.routes.add_path(&positions(path), time);
        self.delivered_paths.push(PathChecksum::new(time, path));
        self.robot.follow(path);
    }

    fn check_marks_after_lift(&self) -> Verdict {
        let Some(snapshot) = self.node.engine.snapshot() else {
            return Ok(());
        };
        self.judge.check_marks_after_lift(|point| {
            snapshot.costmap.cost_at(Point::new(point.x, point.y)) == Some(LETHAL)
        })
    }

    fn send_maps(&mut self, step: u32) {
        if self.mission.other_floor.is_some() && step == step_at(NEW_MAP_AT) {
            self.node.send_map(MapMessage::of(&self.mission.building));
        }
        if let Some(slam) = &mut self.slam
            && step.is_multiple_of(STEPS_PER_SLAM_MAP)
        {
            let map = slam.update(self.robot.true_pose.position, &mut self.rng);
            self.node.send_map(map);
            self.judge.knowledge.add_map(self.node.time, &slam.explored);
        }
    }

    /// Moves the engine's clock on to this step, and runs the mission's events up to that time.
    pub(super) fn run_due_events(&mut self, step: u32) {
        let time = f64::from(step) * STEP;
        self.node.set_time(time);
        for timed_event in std::mem::take(&mut self.future_events) {
            let (due_at, event) = timed_event;
            let robot = self.robot.true_pose.position;
            let must_wait = matches!(
                event,
                Event::Keepout(zone) if zone.distance(robot) < MIN_DISTANCE_TO_NEW_ZONE
            );
            if *due_at > time || must_wait {
                self.future_events.push(timed_event);
            } else {
                self.run_event(event, time);
            }
        }
    }

    fn run_event(&mut self, event: &Event, time: f64) {
        match *event {
            Event::PoseError(error) => self.robot.pose_error = error,
            Event::ClockReset { returns_to_start } => self.reset_clock(time, returns_to_start),
            Event::SetParameter(name, ref value) => self.node.set_param(name, value.clone()),
            Event::Keepout(zone) => {
                if self.fault != Some(PlantedFault::NoZones) {
                    let mask = Floor::filled(self.mission.building.size(), false).with([zone]);
                    self.node.set_keepout_mask(&mask);
                }
                self.judge.note_zone(time, zone);
                // A tree that calls `is_path_valid` must learn of the zone from that.
                if self.mission.mode != Mode::ValidatingTree {
                    self.client.send_again_soon();
                }
            }
        }
    }

    fn reset_clock(&mut self, time: f64, returns_to_start: bool) {
        self.node.ros_epoch = time - STEP;
        self.node.set_time(time);
        self.sensing.handle_clock_reset(&self.node, &self.robot);
        self.judge
            .note_cleared_costmap(time, self.robot.true_pose.position);
        if returns_to_start {
            self.robot.true_pose.position = self.mission.start;
            self.judge.knowledge.keep_only(&self.mission.building);
            self.judge.note_jump();
            self.client.send_again_soon();
        }
    }
}

fn step_at(time: f64) -> u32 {
    (time / STEP).round() as u32
}

impl PathChecksum {
    fn new(time: f64, path: &[Pose]) -> Self {
        let mut hasher = DefaultHasher::new();
        for pose in path {
            for value in [pose.x, pose.y, pose.yaw] {
                hasher.write_u64(value.to_bits());
            }
        }
        Self {
            time,
            pose_count: path.len(),
            checksum: hasher.finish(),
        }
    }
}
