//! Runs the engine in virtual time. It takes the place of the node's ROS code and its threads.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::time::Duration;

use astar_planner::internal::engine::{
    ActionGoal, ActionResult, DiagnosticStatus, Engine, FilterOutput, Incident, Job, JobResult,
    Level, Now, Output, PointCloud, PointField, Scan, SensorData, SensorMessage, Settings,
    StampedPose, TransformStamped, Worker,
};
use astar_planner::{Geometry, OccupancyMap, Pose, Value};
use image::{GrayImage, Luma};
use nalgebra::{Quaternion, Rotation2, Vector3};

use super::camera::CAMERA_HEIGHT;
use super::floor::Floor;
use super::geometry::{CELL, SimPose, Xy, xy};
use super::lidar::{LIDAR_HEIGHT, LIDAR_OFFSET, LIDAR_RANGE};
use super::slam::MapMessage;

/// The value of `sensor_msgs/PointField.FLOAT32`.
const FLOAT32: u8 = 7;

pub struct VirtualNode {
    pub engine: Engine,
    /// The seconds since the start.
    pub time: f64,
    /// The value of `time` at which the ROS clock read zero.
    pub ros_epoch: f64,
    /// Gives the number of seconds that a worker's next job takes, apart from its searches.
    pub job_duration: Box<dyn FnMut(Worker) -> f64>,
    /// The seconds that a search takes for each batch of its work. A search reads its stopwatch
    /// once in a few hundred expansions, so the batches are counted by those readings.
    pub seconds_per_batch: f64,
    running_jobs: Vec<RunningJob>,
    /// The remaining fields collect the engine's outputs.
    pub paths: Vec<Vec<Xy>>,
    pub paths_with_headings: Vec<Vec<Pose>>,
    pub action_results: Vec<ActionResult>,
    /// The last incident of a failure, and how many there have been.
    pub last_incident: Option<Incident>,
    pub incident_count: usize,
    pub filter_outputs: Vec<FilterOutput>,
    /// Each line of the log with its time.
    pub log: Vec<(f64, Level, String)>,
    pub diagnostics: BTreeMap<String, DiagnosticStatus>,
}

/// A job is computed at once, and its result is held back until its virtual time is over.
struct RunningJob {
    worker: Worker,
    ends_at: f64,
    result: JobResult,
}

impl VirtualNode {
    /// A managed engine is configured and activated. The frames `laser` and `camera` are published.
    pub fn new(settings: impl Into<Settings>) -> Self {
        let mut engine = Engine::new(settings.into());
        if !engine.is_active() && engine.change_state(0, "configure").is_some() {
            engine.change_state(0, "activate");
        }
        let mut node = Self {
            engine,
            time: 0.0,
            ros_epoch: -100.0,
            job_duration: Box::new(|_| 0.0),
            seconds_per_batch: 0.0,
            running_jobs: Vec::new(),
            paths: Vec::new(),
            paths_with_headings: Vec::new(),
            action_results: Vec::new(),
            last_incident: None,
            incident_count: 0,
            filter_outputs: Vec::new(),
            log: Vec::new(),
            diagnostics: BTreeMap::new(),
        };
        node.set_time(0.0);
        let lidar_position = Vector3::new(LIDAR_OFFSET, 0.0, LIDAR_HEIGHT);
        node.mount_sensor("laser", lidar_position, Quaternion::identity());
        // An optical frame looks along its z axis, with x to the right and y down.
        let optical = Quaternion::new(0.5, -0.5, 0.5, -0.5);
        node.mount_sensor("camera", Vector3::new(0.0, 0.0, CAMERA_HEIGHT), optical);
        node
    }

    fn mount_sensor(&mut self, frame: &str, position: Vector3<f64>, orientation: Quaternion<f64>) {
        let pose = StampedPose {
            frame: "base_link".into(),
            stamp: Duration::ZERO,
            position,
            orientation,
        };
        self.engine.handle_transform(&TransformStamped {
            child: frame.into(),
            pose,
            is_static: true,
        });
    }

    /// The time on the ROS clock.
    pub fn stamp(&self) -> Duration {
        whole_milliseconds(self.time - self.ros_epoch)
    }

    pub fn set_time(&mut self, time: f64) {
        self.time = time;
        self.engine.set_time(Now {
            ros: self.stamp(),
            steady: whole_milliseconds(time),
        });
    }

    /// Polls the engine and returns finished jobs to it, until nothing more happens at this time.
    pub fn settle(&mut self) {
        loop {
            for output in self.engine.poll() {
                self.handle_output(output);
            }
            let has_ended = |job: &RunningJob| job.ends_at <= self.time + 1e-6;
            let Some(index) = self.running_jobs.iter().position(has_ended) else {
                return;
            };
            let job = self.running_jobs.remove(index);
            self.engine.handle_job_result(job.result);
        }
    }

    fn handle_output(&mut self, output: Output) {
        match output {
            Output::Path(poses) => {
                self.paths.push(positions(&poses));
                self.paths_with_headings.push(poses);
            }
            Output::ActionResult(_, result) => self.action_results.push(result),
            Output::Run(job) => self.start_job(job),
            Output::Log(level, text) => {
                self.log
                    .push((self.time, level, without_random_names(&text)));
            }
            Output::Diagnostics(statuses) => self.diagnostics = statuses,
            Output::FilterOutput(_, output) => self.filter_outputs.push(output),
            Output::SaveIncident(incident) => {
                self.last_incident = Some(incident);
                self.incident_count += 1;
                self.engine.handle_incident_written(&Ok("FILE".into()));
            }
            Output::CostmapUpdated(..) | Output::Map(_) | Output::SubscribeToMask(_) => {}
        }
    }

    /// A job starts when the earlier jobs of its worker have ended.
    fn start_job(&mut self, job: Job) {
        let worker = job.worker();
        let duration = Cell::new((self.job_duration)(worker));
        let is_search = matches!(worker, Worker::Goal | Worker::Action);
        let stopwatch = || {
            if is_search {
                duration.set(duration.get() + self.seconds_per_batch);
            }
            Duration::from_secs_f64(duration.get())
        };
        let result = job.run(&stopwatch);
        let starts_at = self
            .running_jobs
            .iter()
            .filter(|earlier| earlier.worker == worker)
            .fold(self.time, |latest, earlier| latest.max(earlier.ends_at));
        self.running_jobs.push(RunningJob {
            worker,
            ends_at: starts_at + duration.get(),
            result,
        });
    }

    /// The status word that was last published under a name, or `""`.
    pub fn status(&self, name: &str) -> &'static str {
        self.diagnostics.get(name).map_or("", |entry| entry.status)
    }

    /// Sends the transform from `map` to `base_link`.
    pub fn send_pose(&mut self, stamp: Duration, robot: SimPose) {
        self.send_transform(stamp, "map", "base_link", robot);
    }

    /// Sends the robot's pose as a localiser does. The odometry is exact, so the whole error of the
    /// believed pose is in the transform from `map` to `odom`.
    pub fn send_localisation(&mut self, stamp: Duration, true_pose: SimPose, believed: SimPose) {
        let yaw = believed.yaw - true_pose.yaw;
        let position = believed.position - Rotation2::new(yaw) * true_pose.position;
        self.send_transform(stamp, "odom", "base_link", true_pose);
        self.send_transform(stamp, "map", "odom", SimPose { position, yaw });
    }

    fn send_transform(&mut self, stamp: Duration, parent: &str, child: &str, pose: SimPose) {
        let pose = StampedPose {
            stamp,
            ..StampedPose::flat(parent, pose.into())
        };
        self.engine.handle_transform(&TransformStamped {
            child: child.into(),
            pose,
            is_static: false,
        });
    }

    pub fn send_sensor_data(&mut self, source: usize, frame: &str, data: SensorData) {
        let message = SensorMessage {
            frame: frame.into(),
            stamp: self.stamp(),
            data,
        };
        self.engine.handle_sensor_message(source, message);
    }

    /// Sends a scan whose beams go once around the robot.
    pub fn send_scan(&mut self, source: usize, ranges: impl IntoIterator<Item = f64>) {
        self.send_sensor_data(source, "laser", SensorData::Scan(laser_scan(ranges)));
    }

    pub fn send_map(&mut self, map: MapMessage) {
        self.engine.handle_map(0, "map", occupancy_map(map));
    }

    /// Sends a `ComputePathToPose` goal, for a path from the robot.
    pub fn request(&mut self, goal: StampedPose) {
        self.engine.handle_action_goal(ActionGoal {
            goals: vec![goal],
            ..ActionGoal::default()
        });
    }

    pub fn set_param(&mut self, name: &str, value: Value) {
        let changes = [(name.into(), Some(value))];
        let settings = Settings::changed(&self.engine.params(), &changes).unwrap();
        self.engine.configure(settings);
    }

    /// Saves a mask whose solid cells are keepout zones, and sets `keepout_file` to it.
    pub fn set_keepout_mask(&mut self, mask: &Floor) {
        let folder = tempfile::tempdir().unwrap();
        let image = GrayImage::from_fn(mask.width as u32, mask.height as u32, |x, y| {
            let cell = (x as i32, mask.height - 1 - y as i32);
            Luma([if mask.is_solid(cell) { 0 } else { 254 }])
        });
        image.save(folder.path().join("mask.png")).unwrap();
        let file = folder.path().join("mask.yaml");
        let yaml = format!(
            "{{image: mask.png, resolution: {CELL}, origin: [0, 0, 0], negate: 0, \
             occupied_thresh: 0.65, free_thresh: 0.196}}"
        );
        std::fs::write(&file, yaml).unwrap();
        self.set_param("keepout_file", file.to_str().unwrap().into());
    }
}

/// Removes the random part from the names of temporary files, so that every run has the same log.
fn without_random_names(text: &str) -> String {
    const PREFIX: &str = "/.tmp";
    let mut parts = text.split(PREFIX);
    let mut result = parts.next().unwrap_or_default().to_string();
    for part in parts {
        result.push_str(PREFIX);
        result.push_str(part.trim_start_matches(|c: char| c.is_ascii_alphanumeric()));
    }
    result
}

fn whole_milliseconds(seconds: f64) -> Duration {
    Duration::from_millis((seconds * 1e3).round() as u64)
}

pub fn positions(poses: &[Pose]) -> Vec<Xy> {
    poses.iter().map(|pose| xy(pose.x, pose.y)).collect()
}

/// A pose that faces along the x axis of a frame.
pub fn in_frame(frame: &str, position: Xy) -> StampedPose {
    StampedPose::flat(frame, Pose::new(position.x, position.y, 0.0))
}

pub fn occupancy_map(map: MapMessage) -> OccupancyMap {
    let origin = Pose::new(map.origin.x, map.origin.y, 0.0);
    let geometry = Geometry::new(map.width as usize, map.height as usize, CELL as f32, origin);
    OccupancyMap::new(geometry.unwrap(), map.data).unwrap()
}

/// A scan whose beams go once around the robot.
pub fn laser_scan(ranges: impl IntoIterator<Item = f64>) -> Scan {
    let ranges: Vec<f32> = ranges.into_iter().map(|range| range as f32).collect();
    Scan {
        angle_min: 0.0,
        angle_increment: TAU / ranges.len() as f32,
        range_min: 0.05,
        range_max: LIDAR_RANGE as f32,
        ranges,
    }
}

/// A cloud in a camera's optical frame, from points that have x ahead, y to the left and z up.
pub fn point_cloud(points: &[Vector3<f64>]) -> PointCloud {
    let fields = [("x", 0), ("y", 4), ("z", 8)].map(|(name, offset)| PointField {
        name: name.into(),
        offset,
        datatype: FLOAT32,
    });
    let data = points
        .iter()
        .flat_map(|point| [-point.y, -point.z, point.x])
        .flat_map(|coordinate| (coordinate as f32).to_le_bytes())
        .collect();
    let width = points.len() as u32;
    PointCloud {
        width,
        height: 1,
        fields: fields.into(),
        is_bigendian: false,
        point_step: 12,
        row_step: 12 * width,
        data,
    }
}
