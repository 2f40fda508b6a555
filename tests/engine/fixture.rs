//! The fixture of the engine's tests: a robot that stands where a test puts it, in a world that the
//! test can change.

use std::ops::{Deref, DerefMut};

use astar_planner::Value;
use astar_planner::internal::engine::{
    ActionResult, Level, MarkerTopic, Settings, SettingsReader, Shape,
};

use crate::reference::params;
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, SimPose, Xy, centre, xy};
use crate::sim::lidar::{BEAMS, LIDAR_RANGE, beam_direction, lidar_position};
use crate::sim::mission::STEP;
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::{VirtualNode, in_frame};

/// It dereferences to its `VirtualNode`.
pub struct Fixture {
    node: VirtualNode,
    /// The robot's position, which is sent at every step. `None` stops TF.
    pub robot: Option<Xy>,
    /// What the lidar sees at every other step. `None` turns the lidar off.
    pub world: Option<Floor>,
    steps: u32,
}

/// A hall of 12 × 8 m, with these walls inside it.
pub fn hall(walls: impl IntoIterator<Item = Area>) -> Floor {
    let mut floor = Floor::filled(xy(12.0, 8.0), true);
    floor.fill(Area::new([0.1, 11.9], [0.1, 7.9]), false);
    floor.with(walls)
}

/// A hall with two ways from (1, 1) to (11, 1): a short corridor along the bottom, and a long one
/// around the top.
pub fn two_corridors() -> Floor {
    hall([Area::new([2.0, 10.0], [1.9, 6.1])])
}

/// An area that closes the short corridor at this x.
pub fn barrier(x: f64) -> Area {
    Area::new([x, x + 0.4], [0.0, 1.9])
}

pub fn takes_long_corridor(path: &[Xy]) -> bool {
    path.iter().any(|point| point.y > 6.0)
}

/// A fixture with no map, started from a Nav2 file whose global costmap has these keys.
pub fn nav2(costmap_keys: &str) -> Fixture {
    nav2_file(&format!(
        "global_costmap: {{global_costmap: {{ros__parameters: {{{costmap_keys}}}}}}}"
    ))
}

/// A fixture with no map, started from a Nav2 file with this text.
pub fn nav2_file(yaml: &str) -> Fixture {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, yaml).unwrap();
    let mut reader = SettingsReader::for_node(None, "planner_server");
    reader.add_assignment(&format!("nav2_params_file:={}", file.path().display()));
    reader.add_assignment("landmarks:=0");
    Fixture::without_map(reader.finish())
}

impl Fixture {
    /// The engine has no map and no robot pose yet.
    pub fn without_map(settings: impl Into<Settings>) -> Self {
        Self {
            node: VirtualNode::new(settings),
            robot: None,
            world: None,
            steps: 0,
        }
    }

    /// The engine has this map and these parameters, and the robot stands at (1, 1).
    pub fn new(map: &Floor, values: &[(&str, Value)]) -> Self {
        let values = [&[("landmarks", 0.into())], values].concat();
        Self::without_map(params(&values)).with_map(map)
    }

    /// Sends a map, and puts the robot at (1, 1).
    pub fn with_map(mut self, map: &Floor) -> Self {
        self.send_map(MapMessage::of(map));
        self.robot = Some(xy(1.0, 1.0));
        self.step();
        self
    }

    pub fn step(&mut self) {
        self.steps += 1;
        self.node.set_time(f64::from(self.steps) * STEP);
        if let Some(position) = self.robot {
            let robot = SimPose { position, yaw: 0.0 };
            self.node.send_pose(self.node.stamp(), robot);
            if let Some(world) = &self.world
                && self.steps.is_multiple_of(2)
            {
                self.node.send_scan(0, noiseless_ranges(world, robot));
            }
        }
        self.node.settle();
    }

    pub fn run_for(&mut self, seconds: f64) {
        for _ in 0..(seconds / STEP).round() as u32 {
            self.step();
        }
    }

    /// Steps until the condition holds. Returns how many seconds that took.
    #[track_caller]
    pub fn run_until(&mut self, mut condition: impl FnMut(&mut Self) -> bool) -> f64 {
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

    /// Publishes a goal on `goal_pose`.
    pub fn send_goal(&mut self, x: f64, y: f64) {
        self.engine.handle_goal(in_frame("map", xy(x, y)));
        self.settle();
    }

    /// Calls the action `ComputePathToPose`, and waits for its result.
    pub fn compute_path(&mut self, x: f64, y: f64) -> ActionResult {
        self.request(in_frame("map", xy(x, y)));
        self.settle();
        self.run_until(|fixture| !fixture.action_results.is_empty());
        self.action_results.remove(0)
    }

    /// The path that was last published.
    pub fn path(&self) -> &[Xy] {
        self.paths.last().map_or(&[], Vec::as_slice)
    }

    /// The texts that RViz is given on a topic.
    pub fn labels(&self, topic: MarkerTopic) -> Vec<String> {
        let markers = self.engine.view().markers(topic).into_iter();
        let texts = markers.filter_map(|marker| match marker.shape {
            Shape::Text { text, .. } => Some(text),
            _ => None,
        });
        texts.collect()
    }

    /// The errors in the log.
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
        let origin = costmap.geometry().origin();
        let mut centres = Vec::new();
        for (y, row) in (0..).zip(costmap.rows()) {
            for (x, &cost) in (0..).zip(row) {
                let point = xy(origin.x, origin.y) + centre((x, y));
                if cost == 254 && area.distance(point) == 0.0 {
                    centres.push(point);
                }
            }
        }
        centres
    }
}

/// Each beam ends 1 cm inside the cell that it hits, so that it marks exactly that cell.
fn noiseless_ranges(world: &Floor, robot: SimPose) -> impl Iterator<Item = f64> {
    (0..BEAMS).map(move |beam| {
        let direction = beam_direction(robot, beam);
        let hit = world.cast_ray(lidar_position(robot), direction, LIDAR_RANGE);
        hit.map_or(f64::INFINITY, |hit| hit.distance + 0.01)
    })
}

impl Deref for Fixture {
    type Target = VirtualNode;

    fn deref(&self) -> &VirtualNode {
        &self.node
    }
}

impl DerefMut for Fixture {
    fn deref_mut(&mut self) -> &mut VirtualNode {
        &mut self.node
    }
}
