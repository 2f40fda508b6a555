//! Sends a robot's sensor messages and poses to its engine, and tells the judge about them.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use astar_planner::internal::engine::{SensorData, SensorMessage};
use fastrand::Rng;

use super::planted_fault::{PlantedFault, SNAPSHOT_AGE};
use crate::sim::camera::{Pixel, depth_image};
use crate::sim::floor::Floor;
use crate::sim::geometry::{SimPose, Xy};
use crate::sim::judge::Judge;
use crate::sim::lidar::{BEAMS, Beam, scan};
use crate::sim::mission::{Mission, STEP, Sensor, Trouble};
use crate::sim::robot::Robot;
use crate::sim::scene::Scene;
use crate::sim::virtual_node::{VirtualNode, laser_scan, point_cloud};

const STEPS_PER_DEPTH_IMAGE: u32 = 5;

pub struct Sensing<'a> {
    mission: &'a Mission,
    fault: Option<PlantedFault>,
    /// The poses that TF has not delivered to the engine yet.
    delayed_poses: VecDeque<Measurement>,
    /// The sensor messages that have not been sent yet. Only a planted fault delays them.
    delayed_messages: VecDeque<DelayedMessage>,
    rng: Rng,
}

/// A pose from localisation, and the sensor data that has the same stamp. The judge counts that
/// data as known only when the engine has the pose.
struct Measurement {
    time: f64,
    stamp: Duration,
    true_pose: SimPose,
    believed_pose: SimPose,
    /// The part of the believed pose's error that an injected jump has caused.
    injected_error: Xy,
    scan: Option<Vec<Beam>>,
    depth_image: Option<Vec<Pixel>>,
}

struct DelayedMessage {
    due_at: f64,
    sensor: Sensor,
    message: SensorMessage,
}

impl Measurement {
    fn of_pose(node: &VirtualNode, robot: &Robot) -> Self {
        Self {
            time: node.time,
            stamp: node.stamp(),
            true_pose: robot.true_pose,
            believed_pose: robot.believed_pose(),
            injected_error: robot.pose_error.position,
            scan: None,
            depth_image: None,
        }
    }
}

impl<'a> Sensing<'a> {
    pub fn new(mission: &'a Mission, fault: Option<PlantedFault>, rng: Rng) -> Self {
        Self {
            mission,
            fault,
            delayed_poses: VecDeque::new(),
            delayed_messages: VecDeque::new(),
            rng,
        }
    }

    /// After a reset of the clock, one old transform is still on its way, with a stamp in the future.
    pub fn handle_clock_reset(&mut self, node: &VirtualNode, robot: &Robot) {
        self.delayed_poses = VecDeque::from([Measurement {
            stamp: Duration::from_secs(4),
            ..Measurement::of_pose(node, robot)
        }]);
    }

    /// Takes the readings that are due, and queues the robot's pose for TF.
    pub fn measure(&mut self, step: u32, node: &VirtualNode, robot: &Robot, scene: &Scene) {
        let mission = self.mission;
        let mut measurement = Measurement::of_pose(node, robot);
        if step.is_multiple_of(mission.steps_per_scan) && self.is_working(Sensor::Lidar, node.time)
        {
            let sends_zeros = mission.has(Trouble::ZeroRanges);
            let beams = scan(scene, robot.true_pose, sends_zeros, &mut self.rng);
            let data = if self.fault == Some(PlantedFault::NoMarks) {
                laser_scan([f64::INFINITY; BEAMS])
            } else {
                laser_scan(beams.iter().map(|beam| beam.range))
            };
            self.queue_message(node, Sensor::Lidar, SensorData::Scan(data));
            measurement.scan = Some(beams);
        }
        let is_image_due = mission.has_camera() && step % STEPS_PER_DEPTH_IMAGE == 1;
        if is_image_due && self.is_working(Sensor::Camera, node.time) {
            let pixels = depth_image(scene, robot.true_pose, &mut self.rng);
            let mut points: Vec<_> = pixels.iter().map(|pixel| pixel.point).collect();
            if self.fault == Some(PlantedFault::NoMarks) {
                points.clear();
            }
            let data = SensorData::PointCloud(point_cloud(&points));
            self.queue_message(node, Sensor::Camera, data);
            measurement.depth_image = Some(pixels);
        }
        if !is_during(&mission.tf_dropouts, node.time) {
            self.delayed_poses.push_back(measurement);
        }
    }

    fn is_working(&self, sensor: Sensor, time: f64) -> bool {
        let outage = self.mission.outage.as_ref();
        let is_dead =
            outage.is_some_and(|outage| outage.sensor == sensor && outage.during.contains(&time));
        !is_dead && !is_during(&self.mission.sensor_dropouts, time)
    }

    fn queue_message(&mut self, node: &VirtualNode, sensor: Sensor, data: SensorData) {
        let mut due_at = node.time;
        if self.fault == Some(PlantedFault::StaleSnapshot) {
            due_at += SNAPSHOT_AGE;
        }
        let frame = match sensor {
            Sensor::Lidar => "laser",
            Sensor::Camera => "camera",
        };
        let message = SensorMessage {
            frame: frame.into(),
            stamp: node.stamp(),
            data,
        };
        self.delayed_messages.push_back(DelayedMessage {
            due_at,
            sensor,
            message,
        });
    }

    /// Sends the sensor messages and then the poses whose delay is over.
    pub fn deliver(&mut self, node: &mut VirtualNode, judge: &mut Judge, world: &Floor) {
        let time = node.time;
        let messages = self.delayed_messages.iter();
        let due_count = messages.take_while(|next| next.due_at <= time).count();
        for delayed in self.delayed_messages.drain(..due_count) {
            let source = self.mission.source_index(delayed.sensor);
            node.engine.handle_sensor_message(source, delayed.message);
            judge.note_sensor_message(time, delayed.sensor);
        }

        let measured_by = time - self.mission.tf_lag_steps as f64 * STEP + 1e-6;
        let poses = self.delayed_poses.iter();
        let due_count = poses.take_while(|next| next.time <= measured_by).count();
        for measurement in self.delayed_poses.drain(..due_count) {
            let believed_pose = measurement.believed_pose;
            node.send_localisation(measurement.stamp, measurement.true_pose, believed_pose);
            judge.note_pose(time, measurement.time, measurement.injected_error);
            // What the robot sees on another floor tells it nothing about this one.
            if self.mission.is_on_other_floor(measurement.time) {
                continue;
            }
            if let Some(beams) = measurement.scan {
                judge.knowledge.add_scan(time, believed_pose, &beams, world);
            }
            if let Some(pixels) = measurement.depth_image {
                judge
                    .knowledge
                    .add_image(time, believed_pose, &pixels, world);
            }
        }
    }
}

fn is_during(spans: &[Range<f64>], time: f64) -> bool {
    spans.iter().any(|span| span.contains(&time))
}
