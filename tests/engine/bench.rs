//! A robot that stands where a test puts it, in a world that the test can change.

use std::ops::{Deref, DerefMut};

use astar_planner::Value;
use astar_planner::internal::engine::{ActionResult, Level, Settings, SettingsReader};

use crate::reference::params;
use crate::sim::floor::{Area, Floor, Xy, xy};
use crate::sim::mission::STEP;
use crate::sim::rig::{Rig, in_frame};
use crate::sim::robot::{BEAMS, LIDAR_RANGE, Placement};
use crate::sim::slam::Grid;

pub struct Bench {
    rig: Rig,
    /// Its pose is sent at every step, if it has one.
    pub robot: Option<Xy>,
    /// What its lidar sees at every other step, if that is on.
    pub world: Option<Floor>,
    steps: u32,
}

/// 12 × 8 m inside walls.
pub fn hall(walls: impl IntoIterator<Item = Area>) -> Floor {
    let mut floor = Floor::filled(xy(12.0, 8.0), true);
    floor.fill(Area::new([0.1, 11.9], [0.1, 7.9]), false);
    floor.with(walls)
}

/// A short corridor along the bottom, from (1, 1) to (11, 1), and a long one round the top.
pub fn two_corridors() -> Floor {
    hall([Area::new([2.0, 10.0], [1.9, 6.1])])
}

/// Across the short corridor.
pub fn barrier(x: f64) -> Area {
    Area::new([x, x + 0.4], [0.0, 1.9])
}

pub fn goes_round(path: &[Xy]) -> bool {
    path.iter().any(|point| point.y > 6.0)
}

/// Started from a Nav2 file whose global costmap has these keys.
pub fn nav2(costmap: &str) -> Bench {
    let (file, mut reader) = (
        tempfile::NamedTempFile::new().unwrap(),
        SettingsReader::for_node(None, "planner_server"),
    );
    std::fs::write(
        &file,
        format!("global_costmap: {{global_costmap: {{ros__parameters: {{{costmap}}}}}}}"),
    )
    .unwrap();
    reader.add_assignment(&format!("nav2_params_file:={}", file.path().display()));
    reader.add_assignment("landmarks:=0");
    Bench::bare(reader.finish())
}

impl Bench {
    pub fn bare(settings: impl Into<Settings>) -> Self {
        Self {
            rig: Rig::new(settings),
            robot: None,
            world: None,
            steps: 0,
        }
    }

    /// The robot stands at (1, 1).
    pub fn new(map: &Floor, values: &[(&str, Value)]) -> Self {
        Self::bare(params(&[&[("landmarks", 0.into())], values].concat())).on(map)
    }

    pub fn on(mut self, map: &Floor) -> Self {
        self.map(Grid::of(map));
        self.robot = Some(xy(1.0, 1.0));
        self.step();
        self
    }

    pub fn step(&mut self) {
        self.steps += 1;
        self.rig.set_time(f64::from(self.steps) * STEP);
        if let Some(at) = self.robot {
            let robot = Placement { at, yaw: 0.0 };
            self.rig.transform(self.rig.stamp(), robot);
            if let Some(world) = self.world.as_ref().filter(|_| self.steps.is_multiple_of(2)) {
                let range = |beam| world.cast(robot.lidar(), robot.beam(beam), LIDAR_RANGE, |_| ());
                self.rig.scan(
                    0,
                    (0..BEAMS)
                        .map(|beam| range(beam).map_or(f64::INFINITY, |(_, range)| range + 0.01)),
                );
            }
        }
        self.rig.settle();
    }

    pub fn pass(&mut self, seconds: f64) {
        (0..(seconds / STEP).round() as u32).for_each(|_| self.step());
    }

    /// Returns the seconds that it took.
    #[track_caller]
    pub fn until(&mut self, mut condition: impl FnMut(&mut Self) -> bool) -> f64 {
        let began = self.time;
        while !condition(self) {
            assert!(
                self.time < began + 600.0,
                "it never happened: {:#?}",
                self.log
            );
            self.step();
        }
        self.time - began
    }

    pub fn send_goal(&mut self, x: f64, y: f64) {
        self.engine.handle_goal(in_frame("map", xy(x, y)));
        self.settle();
    }

    pub fn ask(&mut self, x: f64, y: f64) -> ActionResult {
        self.request(in_frame("map", xy(x, y)));
        self.settle();
        self.until(|bench| !bench.answers.is_empty());
        self.answers.remove(0)
    }

    /// The path that the robot was last sent.
    pub fn path(&self) -> &[Xy] {
        self.paths.last().map_or(&[], Vec::as_slice)
    }

    pub fn errors(&self) -> Vec<&str> {
        self.log
            .iter()
            .filter(|(_, level, _)| *level == Level::Error)
            .map(|(.., text)| text.as_str())
            .collect()
    }

    /// The centres of the lethal cells in an area.
    pub fn lethal_in(&self, area: Area) -> Vec<Xy> {
        let costmap = &self.engine.snapshot().unwrap().costmap;
        let origin = xy(costmap.geometry().origin().x, costmap.geometry().origin().y);
        let cells = costmap
            .rows()
            .zip(0..)
            .flat_map(|(row, y)| row.iter().zip(0..).map(move |(&cost, x)| (cost, (x, y))));
        let lethal = cells
            .filter(|(cost, _)| *cost == 254)
            .map(|(_, cell)| origin + crate::sim::floor::centre(cell));
        lethal
            .filter(|&centre| area.distance(centre) == 0.0)
            .collect()
    }
}

impl Deref for Bench {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl DerefMut for Bench {
    fn deref_mut(&mut self) -> &mut Rig {
        &mut self.rig
    }
}
