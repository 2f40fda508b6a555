//! The engine in virtual time: this stands where the node's ROS shell does.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::time::Duration;

use astar_planner::internal::engine::{
    Answer, Done, Engine, Lane, Level, Link, Now, Output, Query, Reading, Report, Scan, Settings, StampedPose,
};
use astar_planner::{Geometry, OccupancyMap, Pose, Value};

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
    pub delay: Box<dyn FnMut(Lane) -> f64>,
    running: Vec<(f64, Lane, Done)>,
    pub paths: Vec<Vec<Xy>>,
    pub answers: Vec<Answer>,
    pub log: Vec<(f64, Level, String)>,
    pub reports: BTreeMap<String, Report>,
}

pub fn points(poses: &[Pose]) -> Vec<Xy> {
    poses.iter().map(|pose| xy(pose.x, pose.y)).collect()
}

pub fn in_frame(frame: &str, at: Xy) -> StampedPose {
    StampedPose::flat(frame, Pose::new(at.x, at.y, 0.0))
}

pub fn occupancy(Grid { origin, size, data }: Grid) -> OccupancyMap {
    let geometry =
        Geometry::new(size.0 as usize, size.1 as usize, CELL as f32, Pose::new(origin.x, origin.y, 0.0));
    OccupancyMap::new(geometry.unwrap(), data).unwrap()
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
            answers: Vec::new(),
            log: Vec::new(),
            reports: BTreeMap::new(),
        };
        rig.set_time(0.0);
        let mut pose = in_frame("base_link", xy(LIDAR_OFFSET, 0.0));
        pose.position.z = 0.2;
        rig.engine.add_transform(&Link { child: "laser".into(), pose, is_static: true });
        rig
    }

    pub fn stamp(&self) -> Duration {
        Duration::from_millis(((self.time - self.epoch) * 1e3).round() as u64)
    }

    pub fn set_time(&mut self, time: f64) {
        self.time = time;
        self.engine
            .set_time(Now { ros: self.stamp(), steady: Duration::from_millis((time * 1e3).round() as u64) });
    }

    /// Polls the engine, and gives it back the jobs whose time is up, until it has nothing more to do.
    pub fn settle(&mut self) {
        loop {
            self.engine.poll().into_iter().for_each(|output| self.carry_out(output));
            let Some(due) = self.running.iter().position(|(ends, ..)| *ends <= self.time + 1e-6) else {
                return;
            };
            self.engine.finish(self.running.remove(due).2);
        }
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Path(poses) => self.paths.push(points(&poses)),
            Output::Answer(_, answer) => self.answers.push(answer),
            Output::Run(job) => {
                let (lane, delay) = (job.lane(), (self.delay)(job.lane()));
                let in_lane = self.running.iter().filter(|(_, other, _)| *other == lane);
                let begins = in_lane.fold(self.time, |latest, (ends, ..)| latest.max(*ends));
                self.running.push((begins + delay, lane, job.run(&|| Duration::from_secs_f64(delay))));
            }
            Output::Log(level, text) => self.log.push((self.time, level, text)),
            Output::Diagnostics(reports) => self.reports = reports,
            Output::Updated(..) | Output::Map(_) => {}
        }
    }

    /// As last published.
    pub fn status(&self, part: &str) -> &'static str {
        self.reports.get(part).map_or("", |report| report.status)
    }

    pub fn transform(&mut self, stamp: Duration, Placement { at, yaw }: Placement) {
        let pose = StampedPose { stamp, ..StampedPose::flat("map", Pose::new(at.x, at.y, yaw)) };
        self.engine.add_transform(&Link { child: "base_link".into(), pose, is_static: false });
    }

    /// The beams go once round.
    pub fn scan(&mut self, ranges: impl Iterator<Item = f64>) {
        let ranges: Vec<f32> = ranges.map(|range| range as f32).collect();
        let (angle_increment, range_max) = (TAU / ranges.len() as f32, LIDAR_RANGE as f32);
        let scan = Scan { angle_min: 0.0, angle_increment, range_min: 0.05, range_max, ranges };
        self.engine.add_reading(0, Reading { frame: "laser".into(), stamp: self.stamp(), scan });
    }

    pub fn map(&mut self, grid: Grid) {
        self.engine.set_map("map", occupancy(grid));
    }

    pub fn request(&mut self, goal: StampedPose) {
        self.engine.request(Query { goals: vec![goal], ..Query::default() });
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.engine
            .configure(Settings::changed(&self.engine.params(), &[(name.into(), Some(value))]).unwrap());
    }

    /// As setting `keepout_file` does.
    pub fn keep_out(&mut self, mask: &Floor) {
        let settings = Settings::from((*self.engine.params()).clone());
        self.engine.configure(settings.with_keepout(occupancy(Grid::of(mask))));
    }
}
