//! Plays the planner server for the plugin: a layered costmap with Nav2's costs, a robot and a
//! clock.

use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::Duration;

use astar_planner::internal::engine::{
    ActionResult, CostmapView, LayerView, Nav2Footprint, Now, PluginPlanner, PluginRequest,
    PluginSettings, RobotTracker, StampedPose,
};
use astar_planner::{Costmap, Point, Pose, Value};

use crate::sim::floor::Floor;
use crate::sim::geometry::Area;

pub const INSCRIBED: u8 = 253;
pub const LETHAL: u8 = 254;
pub const UNKNOWN: u8 = 255;
const RESOLUTION: f64 = 0.05;
/// What Nav2 makes of a radius of 0.22 m with a padding of 0.01 m.
const NAV2_INSCRIBED_RADIUS: f64 = 0.2255;

pub struct Server {
    pub planner: PluginPlanner,
    /// The obstacles of the static layer.
    pub walls: Floor,
    /// The obstacles of the obstacle layer.
    pub marks: Vec<Area>,
    /// No layer knows the cells in these areas, unless they are obstacles.
    pub unknown: Vec<Area>,
    /// Costs that are written into the master grid after the inflation, as a filter does.
    pub painted: Vec<(Area, u8)>,
    pub filters: Vec<&'static str>,
    pub is_rolling: bool,
    /// 0 stands for a costmap with no inflation layer.
    pub inflation_radius: f64,
    pub footprint: Nav2Footprint,
    pub job_count: usize,
    robot: RobotTracker,
    time: Duration,
}

/// The settings for these keys under the planner id `GridBased`.
pub fn settings(keys: &[(&str, Value)]) -> Result<PluginSettings, String> {
    PluginSettings::read("GridBased", &under_id(keys))
}

pub fn under_id(keys: &[(&str, Value)]) -> Vec<(String, Value)> {
    keys.iter()
        .map(|(key, value)| (format!("GridBased.{key}"), value.clone()))
        .collect()
}

/// The polygon that Nav2 makes of a `robot_radius`.
pub fn circle(radius: f64) -> Nav2Footprint {
    let corner = |index: u32| {
        let angle = TAU * f64::from(index) / 16.0;
        [radius * angle.cos(), radius * angle.sin()]
    };
    polygon((0..16).map(corner))
}

pub fn polygon(corners: impl IntoIterator<Item = [f64; 2]>) -> Nav2Footprint {
    Nav2Footprint {
        corners: corners.into_iter().map(|[x, y]| Point::new(x, y)).collect(),
        padding: 0.01,
    }
}

impl Server {
    pub fn new(walls: Floor, keys: &[(&str, Value)]) -> Self {
        Self {
            planner: PluginPlanner::new(settings(keys).unwrap()),
            walls,
            marks: Vec::new(),
            unknown: Vec::new(),
            painted: Vec::new(),
            filters: Vec::new(),
            is_rolling: false,
            inflation_radius: 0.55,
            footprint: circle(0.22),
            job_count: 0,
            robot: RobotTracker::default(),
            time: Duration::ZERO,
        }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let changes = under_id(&[(key, value.into())]);
        let settings = self.planner.settings().changed(&changes);
        self.planner.set_settings(settings.unwrap().unwrap());
    }

    /// Lets time pass, and runs the job that has become due.
    pub fn wait(&mut self, seconds: f64) {
        for step_s in [0.0, seconds] {
            self.time += Duration::from_secs_f64(step_s);
            if let Some(job) = self.planner.poll_job(self.now()) {
                self.job_count += 1;
                self.planner.handle_job_result(job.run(&Duration::default));
            }
        }
    }

    /// A request of the navigator, for which the robot stands at the start.
    pub fn navigate(&mut self, start: [f64; 2], goal: [f64; 2]) -> ActionResult {
        self.robot.handle_pose(&stamped(start), None, self.now());
        self.plan(start, goal)
    }

    /// A request with `use_start`. Both poses face along x.
    pub fn plan(&mut self, start: [f64; 2], goal: [f64; 2]) -> ActionResult {
        let [static_layer, obstacle_layer] = self.layers();
        let layer = |name, plugin, costs| LayerView {
            name,
            plugin,
            costs,
        };
        self.planner.copy_costs(&CostmapView {
            width: self.walls.width as usize,
            height: self.walls.height as usize,
            resolution: RESOLUTION,
            origin: Point::new(0.0, 0.0),
            costs: &self.master_grid(),
            layers: vec![
                layer(
                    "static_layer",
                    "nav2_costmap_2d::StaticLayer",
                    &static_layer,
                ),
                layer(
                    "lidar_layer",
                    "nav2_costmap_2d::ObstacleLayer",
                    &obstacle_layer,
                ),
            ],
            filter_plugins: self.filters.clone(),
            is_rolling: self.is_rolling,
        });
        let request = PluginRequest {
            start: stamped(start),
            viapoints: Vec::new(),
            goal: stamped(goal),
            footprint: self.footprint.clone(),
            robot: self.robot.clone(),
            cancel: Arc::default(),
        };
        self.planner.plan(&request, self.now(), &Duration::default)
    }

    /// The costs that the last plan was made on.
    pub fn planned_costs(&self) -> &Costmap {
        &self.planner.snapshot().unwrap().costmap
    }

    /// Nav2's costs, with the inflation stamped around every obstacle that has a free neighbour.
    pub fn master_grid(&self) -> Vec<u8> {
        let [static_layer, obstacle_layer] = self.layers();
        let mut costs = static_layer;
        for (cost, mark) in costs.iter_mut().zip(obstacle_layer) {
            if mark == LETHAL {
                *cost = LETHAL;
            }
        }
        let obstacles = self.walls.with(self.marks.iter().copied());
        let is_edge = |&(x, y): &(i32, i32)| {
            let neighbours = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)];
            obstacles.is_solid((x, y)) && !neighbours.iter().all(|&cell| obstacles.is_solid(cell))
        };
        let inflation = self.inflation_around_one_cell();
        for (x, y) in obstacles.cells().filter(is_edge) {
            for &((dx, dy), cost) in &inflation {
                let Some(index) = self.walls.index((x + dx, y + dy)) else {
                    continue;
                };
                if costs[index] != UNKNOWN {
                    costs[index] = costs[index].max(cost);
                } else if cost == INSCRIBED {
                    costs[index] = INSCRIBED;
                }
            }
        }
        for &(area, cost) in &self.painted {
            self.fill(&mut costs, area, cost);
        }
        costs
    }

    fn inflation_around_one_cell(&self) -> Vec<((i32, i32), u8)> {
        let reach = (self.inflation_radius / RESOLUTION).round() as i32;
        let offsets = (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| (dx, dy)));
        let with_cost = |(dx, dy): (i32, i32)| {
            let clearance = f64::from(dx).hypot(dy.into()) * RESOLUTION - NAV2_INSCRIBED_RADIUS;
            let graded = (252.0 * (-3.0 * clearance).exp()) as u8;
            ((dx, dy), if clearance <= 0.0 { INSCRIBED } else { graded })
        };
        offsets
            .filter(|(dx, dy)| dx * dx + dy * dy <= reach * reach)
            .map(with_cost)
            .collect()
    }

    fn layers(&self) -> [Vec<u8>; 2] {
        let mut static_layer = vec![0; (self.walls.width * self.walls.height) as usize];
        for &area in &self.unknown {
            self.fill(&mut static_layer, area, UNKNOWN);
        }
        for cell in self.walls.cells().filter(|&cell| self.walls.is_solid(cell)) {
            static_layer[self.walls.index(cell).unwrap()] = LETHAL;
        }
        let mut obstacle_layer = vec![UNKNOWN; static_layer.len()];
        for &area in &self.marks {
            self.fill(&mut obstacle_layer, area, LETHAL);
        }
        [static_layer, obstacle_layer]
    }

    fn fill(&self, costs: &mut [u8], area: Area, cost: u8) {
        for index in area.cells().filter_map(|cell| self.walls.index(cell)) {
            costs[index] = cost;
        }
    }

    fn now(&self) -> Now {
        Now {
            ros: self.time,
            steady: self.time,
        }
    }
}

fn stamped([x, y]: [f64; 2]) -> StampedPose {
    StampedPose::flat("map", Pose::new(x, y, 0.0))
}
