//! The engine in virtual time: this stands where the node's ROS shell does.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::time::Duration;

use astar_planner::internal::engine::{
    ActionGoal, ActionResult, DiagnosticStatus, Engine, FilterOutput, JobResult, Level, MarkerSet,
    Now, Output, PointCloud, PointField, Scan, SensorData, SensorMessage, Settings, StampedPose,
    TransformStamped, Worker,
};
use astar_planner::{Geometry, OccupancyMap, Pose, Value};
use nalgebra::{Quaternion, Vector3};

use super::camera::CAMERA_HEIGHT;
use super::floor::{CELL, Floor, Xy, xy};
use super::robot::{LIDAR_OFFSET, LIDAR_RANGE, Placement};
use super::slam::Grid;

pub struct Rig {
    pub engine: Engine,
    /// Seconds since the start.
    pub time: f64,
    /// The `time` at which the ROS clock read zero.
    pub epoch: f64,
    /// How many seconds the next job of a lane takes.
    pub delay: Box<dyn FnMut(Worker) -> f64>,
    running: Vec<(f64, Worker, JobResult)>,
    pub paths: Vec<Vec<Xy>>,
    /// The same, with their headings.
    pub posed_paths: Vec<Vec<Pose>>,
    pub answers: Vec<ActionResult>,
    pub drawings: Vec<MarkerSet>,
    pub signals: Vec<FilterOutput>,
    pub log: Vec<(f64, Level, String)>,
    pub reports: BTreeMap<String, DiagnosticStatus>,
}

pub fn points(poses: &[Pose]) -> Vec<Xy> {
    poses.iter().map(|pose| xy(pose.x, pose.y)).collect()
}

pub fn in_frame(frame: &str, at: Xy) -> StampedPose {
    StampedPose::flat(frame, Pose::new(at.x, at.y, 0.0))
}

pub fn occupancy(Grid { origin, size, data }: Grid) -> OccupancyMap {
    let geometry = Geometry::new(
        size.0 as usize,
        size.1 as usize,
        CELL as f32,
        Pose::new(origin.x, origin.y, 0.0),
    );
    OccupancyMap::new(geometry.unwrap(), data).unwrap()
}

/// A plain cloud in an optical frame, of points that have x ahead, y to the left and z up.
pub fn cloud(points: &[Vector3<f64>]) -> PointCloud {
    let fields = [("x", 0), ("y", 4), ("z", 8)].map(|(name, offset)| PointField {
        name: name.into(),
        offset,
        datatype: 7,
    });
    let data = points
        .iter()
        .flat_map(|p| [-p.y, -p.z, p.x])
        .flat_map(|v| (v as f32).to_le_bytes())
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

impl Rig {
    /// A managed engine is configured and activated.
    pub fn new(settings: impl Into<Settings>) -> Self {
        let mut engine = Engine::new(settings.into());
        if !engine.is_active() && engine.change_state(0, "configure").is_some() {
            engine.change_state(0, "activate");
        }
        let mut rig = Self {
            engine,
            time: 0.0,
            epoch: -100.0,
            delay: Box::new(|_| 0.0),
            running: Vec::new(),
            paths: Vec::new(),
            posed_paths: Vec::new(),
            answers: Vec::new(),
            drawings: Vec::new(),
            signals: Vec::new(),
            log: Vec::new(),
            reports: BTreeMap::new(),
        };
        rig.set_time(0.0);
        let mut pose = in_frame("base_link", xy(LIDAR_OFFSET, 0.0));
        pose.position.z = 0.2;
        rig.engine.handle_transform(&TransformStamped {
            child: "laser".into(),
            pose,
            is_static: true,
        });
        // An optical frame looks along its z axis, with x to the right and y down.
        let (position, orientation) = (
            [0.0, 0.0, CAMERA_HEIGHT].into(),
            Quaternion::new(0.5, -0.5, 0.5, -0.5),
        );
        let pose = StampedPose {
            position,
            orientation,
            ..in_frame("base_link", Xy::zeros())
        };
        rig.engine.handle_transform(&TransformStamped {
            child: "camera".into(),
            pose,
            is_static: true,
        });
        rig
    }

    pub fn stamp(&self) -> Duration {
        Duration::from_millis(((self.time - self.epoch) * 1e3).round() as u64)
    }

    pub fn set_time(&mut self, time: f64) {
        self.time = time;
        self.engine.set_time(Now {
            ros: self.stamp(),
            steady: Duration::from_millis((time * 1e3).round() as u64),
        });
    }

    /// Polls the engine, and gives it back the jobs whose time is up, until it has nothing more to do.
    pub fn settle(&mut self) {
        loop {
            self.engine
                .poll()
                .into_iter()
                .for_each(|output| self.carry_out(output));
            let Some(due) = self
                .running
                .iter()
                .position(|(ends, ..)| *ends <= self.time + 1e-6)
            else {
                return;
            };
            self.engine.handle_job_result(self.running.remove(due).2);
        }
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Path(poses) => {
                self.paths.push(points(&poses));
                self.posed_paths.push(poses);
            }
            Output::ActionResult(_, answer) => self.answers.push(answer),
            Output::Run(job) => {
                let (worker, delay) = (job.worker(), (self.delay)(job.worker()));
                let in_lane = self.running.iter().filter(|(_, other, _)| *other == worker);
                let begins = in_lane.fold(self.time, |latest, (ends, ..)| latest.max(*ends));
                self.running.push((
                    begins + delay,
                    worker,
                    job.run(&|| Duration::from_secs_f64(delay)),
                ));
            }
            Output::Log(level, text) => self.log.push((self.time, level, text)),
            Output::Diagnostics(reports) => self.reports = reports,
            Output::FilterOutput(_, signal) => self.signals.push(signal),
            Output::Markers(drawing) => self.drawings.push(drawing),
            Output::CostmapUpdated(..) | Output::Map(_) | Output::SubscribeToMask(_) => {}
        }
    }

    /// As last published.
    pub fn status(&self, part: &str) -> &'static str {
        self.reports.get(part).map_or("", |report| report.status)
    }

    pub fn transform(&mut self, stamp: Duration, Placement { at, yaw }: Placement) {
        let pose = StampedPose {
            stamp,
            ..StampedPose::flat("map", Pose::new(at.x, at.y, yaw))
        };
        self.engine.handle_transform(&TransformStamped {
            child: "base_link".into(),
            pose,
            is_static: false,
        });
    }

    pub fn send(&mut self, source: usize, frame: &str, data: SensorData) {
        self.engine.handle_sensor_message(
            source,
            SensorMessage {
                frame: frame.into(),
                stamp: self.stamp(),
                data,
            },
        );
    }

    /// The beams go once round.
    pub fn scan(&mut self, source: usize, ranges: impl IntoIterator<Item = f64>) {
        let ranges: Vec<f32> = ranges.into_iter().map(|range| range as f32).collect();
        let (angle_increment, range_max) = (TAU / ranges.len() as f32, LIDAR_RANGE as f32);
        self.send(
            source,
            "laser",
            SensorData::Scan(Scan {
                angle_min: 0.0,
                angle_increment,
                range_min: 0.05,
                range_max,
                ranges,
            }),
        );
    }

    pub fn map(&mut self, grid: Grid) {
        self.engine.handle_map(0, "map", occupancy(grid));
    }

    pub fn request(&mut self, goal: StampedPose) {
        self.engine.handle_action_goal(ActionGoal {
            goals: vec![goal],
            ..ActionGoal::default()
        });
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.engine.configure(
            Settings::changed(&self.engine.params(), &[(name.into(), Some(value))]).unwrap(),
        );
    }

    /// As setting `keepout_file` does.
    pub fn keep_out(&mut self, mask: &Floor) {
        let settings = Settings::from((*self.engine.params()).clone());
        self.engine
            .configure(settings.with_keepout(occupancy(Grid::of(mask))));
    }
}
