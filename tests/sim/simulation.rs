//! Runs one mission, step by step.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::time::Duration;

use astar_planner::Pose;
use astar_planner::internal::engine::{SensorData, Worker};
use fastrand::Rng;
use nalgebra::Vector3;

use super::client::{Client, Delivery};
use super::floor::Floor;
use super::geometry::{SimPose, Xy, random_between};
use super::judge::{Judge, Verdict};
use super::lidar::Beam;
use super::mission::{Event, Mission, STEP, Trouble};
use super::robot::Robot;
use super::route_changes::RouteChanges;
use super::scene::Scene;
use super::slam::{MapMessage, Slam};
use super::virtual_node::{VirtualNode, point_cloud, positions};

/// A mission that takes longer than this many seconds has failed.
const TIME_LIMIT: f64 = 1500.0;
const STEPS_PER_SLAM_MAP: u32 = 60;
const STEPS_PER_DEPTH_IMAGE: u32 = 5;
/// Checking whether the robot is right to give up is slow, so it is done only this often.
const STEPS_PER_GIVE_UP_CHECK: u32 = 100;
/// A keepout zone is not set while the robot is nearer to it than this.
const MIN_DISTANCE_TO_NEW_ZONE: f64 = 1.5;
/// The indices of the sensors among the observation sources.
const LIDAR_SOURCE: usize = 0;
const CAMERA_SOURCE: usize = 1;

pub struct Simulation<'a> {
    pub mission: &'a Mission,
    pub node: VirtualNode,
    pub robot: Robot,
    pub scene: Scene<'a>,
    pub judge: Judge<'a>,
    pub routes: RouteChanges,
    /// The robot's true position at each step.
    pub trail: Vec<Xy>,
    pub delivered_paths: Vec<PathChecksum>,
    pub arrived: bool,
    pub verdict: Verdict,
    client: Client<'a>,
    slam: Option<Slam<'a>>,
    future_events: Vec<&'a (f64, Event)>,
    /// The poses that TF has not delivered to the engine yet.
    delayed_poses: VecDeque<Measurement>,
    rng: Rng,
}

/// Identifies a path that the robot was given, for comparing two builds of the planner.
pub struct PathChecksum {
    pub time: f64,
    pub pose_count: usize,
    pub checksum: u64,
}

/// A pose from localisation, and the sensor data that has the same stamp. The judge counts that
/// data as known only when the engine has the pose.
struct Measurement {
    time: f64,
    stamp: Duration,
    true_pose: SimPose,
    believed_pose: SimPose,
    scan: Option<Vec<Beam>>,
    depth_image: Option<Vec<Vector3<f64>>>,
}

/// Runs a mission until the robot has arrived or has rightly given up, or a rule is broken.
pub fn simulate(mission: &Mission) -> Simulation<'_> {
    let mut simulation = Simulation::new(mission);
    for step in 0.. {
        simulation.verdict = simulation.step(step);
        if simulation.check_end(step) {
            break;
        }
    }
    simulation
}

impl<'a> Simulation<'a> {
    fn new(mission: &'a Mission) -> Self {
        let mut rng = Rng::with_seed(mission.seed);
        let mut node = VirtualNode::new(crate::reference::params(&mission.params));
        let mut job_rng = rng.fork();
        let is_slow = mission.has(Trouble::SlowSearches);
        node.job_duration = Box::new(move |worker| job_duration(worker, is_slow, &mut job_rng));
        let mut slam = None;
        if mission.has(Trouble::Slam) {
            slam = Some(Slam::new(&mission.building, mission.goal));
        } else {
            node.send_map(MapMessage::of(&mission.building));
        }
        let has_jitter = mission.has(Trouble::PoseJitter);
        Self {
            mission,
            node,
            robot: Robot::new(mission.start, mission.chassis, has_jitter, rng.fork()),
            scene: Scene::new(mission),
            judge: Judge::new(mission),
            routes: RouteChanges::default(),
            trail: Vec::new(),
            delivered_paths: Vec::new(),
            arrived: false,
            verdict: Ok(()),
            client: Client::new(mission, rng.fork()),
            slam,
            future_events: mission.events.iter().collect(),
            delayed_poses: VecDeque::new(),
            rng,
        }
    }

    fn step(&mut self, step: u32) -> Verdict {
        let time = f64::from(step) * STEP;
        self.node.set_time(time);
        if self.scene.advance(time, self.robot.true_pose) {
            self.judge.knowledge.keep_only(&self.scene.floor);
        }
        self.run_due_events(time);
        self.send_slam_map(step, time);
        self.measure(step, time);
        self.deliver_poses(time);
        self.client.send(step, &mut self.node, &self.robot);
        self.node.settle();

        for delivery in self.client.receive(&mut self.node) {
            self.deliver_path(time, &delivery)?;
        }
        let goal_status = self.node.status("goal");
        self.judge.check_stop_rule(time, &self.robot, goal_status)?;
        self.trail.push(self.robot.true_pose.position);
        match self.robot.drive(&self.scene) {
            Some(cell) => self.judge.check_contact(time, cell, &self.robot),
            None => Ok(()),
        }
    }

    /// Returns true if the mission is over, and gives the final verdict.
    fn check_end(&mut self, step: u32) -> bool {
        let time = self.node.time;
        self.arrived = self.client.has_arrived(&self.node, &self.robot);
        if self.verdict.is_err() {
            return true;
        }
        if self.arrived {
            self.verdict = self.judge.check_arrival(&self.robot);
            return true;
        }
        if time > TIME_LIMIT {
            let cause = if self.judge.is_goal_reachable(&self.robot) {
                "the goal is reachable, but the robot has not arrived"
            } else {
                "the goal is unreachable, but the robot has not given up"
            };
            self.verdict = Err(cause.into());
            return true;
        }
        step.is_multiple_of(STEPS_PER_GIVE_UP_CHECK)
            && self.judge.has_given_up(time)
            && !self.judge.is_goal_reachable(&self.robot)
    }

    fn run_due_events(&mut self, time: f64) {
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
            Event::PoseError(error) => {
                self.robot.pose_error = error;
                self.judge.note_jump(time);
            }
            Event::ClockReset { returns_to_start } => self.reset_clock(time, returns_to_start),
            Event::SetParameter(name, ref value) => self.node.set_param(name, value.clone()),
            Event::Keepout(zone) => {
                let mask = Floor::filled(self.mission.building.size(), false).with([zone]);
                self.node.set_keepout_mask(&mask);
                self.judge.note_zone(time, zone);
                self.client.send_again_soon();
            }
        }
    }

    fn reset_clock(&mut self, time: f64, returns_to_start: bool) {
        self.node.ros_epoch = time - STEP;
        self.node.set_time(time);
        // One transform from before the reset is still on its way, with a stamp in the future.
        self.delayed_poses = VecDeque::from([Measurement {
            time,
            stamp: Duration::from_secs(4),
            true_pose: self.robot.true_pose,
            believed_pose: self.robot.believed_pose(),
            scan: None,
            depth_image: None,
        }]);
        self.judge.knowledge.clear_marks();
        if returns_to_start {
            self.robot.true_pose.position = self.mission.start;
            self.judge.note_jump(time);
            self.client.send_again_soon();
        }
    }

    fn send_slam_map(&mut self, step: u32, time: f64) {
        if let Some(slam) = &mut self.slam
            && step.is_multiple_of(STEPS_PER_SLAM_MAP)
        {
            let map = slam.update(self.robot.true_pose.position, &mut self.rng);
            self.node.send_map(map);
            self.judge.knowledge.add_map(time, &slam.explored);
        }
    }

    /// Sends the sensor messages that are due, and queues the robot's pose for TF.
    fn measure(&mut self, step: u32, time: f64) {
        let is_during = |spans: &[Range<f64>]| spans.iter().any(|span| span.contains(&time));
        let mut measurement = Measurement {
            time,
            stamp: self.node.stamp(),
            true_pose: self.robot.true_pose,
            believed_pose: self.robot.believed_pose(),
            scan: None,
            depth_image: None,
        };
        if !is_during(&self.mission.sensor_dropouts) {
            if step.is_multiple_of(self.mission.steps_per_scan) {
                let beams = self.robot.scan(&self.scene);
                self.node
                    .send_scan(LIDAR_SOURCE, beams.iter().map(|beam| beam.range));
                measurement.scan = Some(beams);
            }
            if self.mission.has(Trouble::LowAndOverhanging) && step % STEPS_PER_DEPTH_IMAGE == 1 {
                let points = self.robot.depth_image(&self.scene);
                let data = SensorData::PointCloud(point_cloud(&points));
                self.node.send_sensor_data(CAMERA_SOURCE, "camera", data);
                measurement.depth_image = Some(points);
            }
        }
        if !is_during(&self.mission.tf_dropouts) {
            self.delayed_poses.push_back(measurement);
        }
    }

    /// Sends the poses whose delay is over.
    fn deliver_poses(&mut self, time: f64) {
        let measured_by = time - self.mission.tf_lag_steps as f64 * STEP + 1e-6;
        let is_due = |measurement: &&Measurement| measurement.time <= measured_by;
        let due_count = self.delayed_poses.iter().take_while(is_due).count();
        for measurement in self.delayed_poses.drain(..due_count) {
            let believed_pose = measurement.believed_pose;
            self.node.send_pose(measurement.stamp, believed_pose);
            self.judge.note_pose(measurement.time);
            let knowledge = &mut self.judge.knowledge;
            if let Some(beams) = measurement.scan {
                knowledge.add_scan(time, believed_pose, &beams);
            }
            if let Some(points) = measurement.depth_image {
                let floor = &self.scene.floor;
                knowledge.add_image(time, measurement.true_pose, believed_pose, &points, floor);
            }
        }
    }

    fn deliver_path(&mut self, time: f64, delivery: &Delivery) -> Verdict {
        self.routes.add_path(&positions(&delivery.path), time);
        self.delivered_paths
            .push(PathChecksum::new(time, &delivery.path));
        self.robot.follow(&delivery.path);
        self.judge.check_delivery(time, delivery)?;
        if let Some(failure) = delivery.failure
            && failure.has_cleared_costmap
        {
            self.judge.knowledge.clear_marks();
        }
        Ok(())
    }
}

/// How many seconds a job takes. Most take no time, or one step.
fn job_duration(worker: Worker, is_slow: bool, rng: &mut Rng) -> f64 {
    match worker {
        Worker::Landmarks => 2.0,
        Worker::Costmap if is_slow => random_between(rng, 0.0, 0.3).powi(2) * 3.0,
        // A few searches run past the default `max_planning_time`.
        Worker::Goal | Worker::Action if is_slow && rng.f64() < 0.02 => 2.1,
        Worker::Goal | Worker::Action if is_slow => random_between(rng, 0.1, 0.8),
        _ if rng.f64() < 0.3 => STEP,
        _ => 0.0,
    }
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
