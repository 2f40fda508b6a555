//! Slow and plain implementations of the cost model, which share no code with the planner.
#![allow(dead_code, reason = "each test and benchmark uses a part")]

pub mod driving;
pub mod halls;
pub mod random;
pub mod tolerance;
pub mod zones;

use std::f64::consts::SQRT_2;
use std::path::PathBuf;

use astar_planner::{Costmap, Geometry, MapFile, OccupancyMap, Params, Point, Pose, Value};

pub type Cell = (i32, i32);

pub fn params(values: &[(&str, Value)]) -> Params {
    let mut params = Params::default();
    for (name, value) in values {
        params.set(name, value.clone()).unwrap();
    }
    params
}

pub fn with(params: &Params, name: &str, value: impl Into<Value>) -> Params {
    let mut params = params.clone();
    params.set(name, value).unwrap();
    params
}

pub fn number(params: &Params, name: &str) -> f64 {
    match params.get(name) {
        Some(Value::Float(value)) => value,
        Some(Value::Integer(value)) => value as f64,
        Some(Value::Bool(value)) => f64::from(value),
        other => panic!("{name} is {other:?}"),
    }
}

/// A map with 0.05 m cells, whose obstacles are where `is_wall` says.
pub fn map_of(width: i32, height: i32, is_wall: impl Fn(i32, i32) -> bool) -> OccupancyMap {
    let data = (0..width * height)
        .map(|i| 100 * i8::from(is_wall(i % width, i / width)))
        .collect();
    OccupancyMap::new(
        Geometry::new(width as usize, height as usize, 0.05, Pose::default()).unwrap(),
        data,
    )
    .unwrap()
}

/// The command line, under the emulator that runs the tests if there is one.
pub fn command_line(program: &str) -> std::process::Command {
    let runner = std::env::var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER").ok();
    let mut command = std::process::Command::new(runner.as_deref().unwrap_or(program));
    command.args(runner.map(|_| program));
    command
}

/// The folder of public maps, or a note that what needs them is skipped.
pub fn public_maps() -> Option<PathBuf> {
    let folder = std::env::var_os("ASTAR_PLANNER_MAPS").map(PathBuf::from);
    if folder.is_none() {
        // Written directly, because the test harness hides `eprintln!`.
        std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped: ASTAR_PLANNER_MAPS is not set\n",
        )
        .unwrap();
    }
    folder
}

/// The YAML file that the `queries.csv` of a folder of public maps belongs to.
pub fn main_map(folder: &std::path::Path) -> PathBuf {
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|file| file.extension().is_some_and(|e| e == "yaml"))
        .min_by_key(|f| f.as_os_str().len())
        .unwrap()
}

pub fn load_main_map(folder: &std::path::Path) -> OccupancyMap {
    MapFile::load(main_map(folder)).unwrap().map
}

/// The parameters under which the public maps' optimal costs hold.
pub fn reference_params() -> Params {
    params(&[
        ("footprint_padding", 0.into()),
        ("allow_unknown", false.into()),
        ("tolerance", 0.into()),
    ])
}

/// Inflation by looking at every obstacle from every cell.
pub fn brute_force_costs(map: &OccupancyMap, params: &Params) -> Vec<u8> {
    let (width, res) = (map.geometry().width(), map.geometry().resolution());
    let place = |i: usize| ((i % width) as f64, (i / width) as f64);
    let lethal = |i: &usize| f64::from(map.data()[*i]) >= number(params, "lethal_cost_threshold");
    let obstacles: Vec<_> = (0..map.data().len()).filter(lethal).map(place).collect();
    let r = number(params, "robot_radius") + number(params, "footprint_padding");
    let reach = (number(params, "inflation_radius") / res).ceil();
    let cost = |i: usize| {
        let (x, y) = place(i);
        let d = obstacles
            .iter()
            .map(|(a, b)| (x - a).powi(2) + (y - b).powi(2))
            .fold(f64::INFINITY, f64::min)
            .sqrt();
        match d {
            0.0 => 254,
            _ if d * res <= r => 253,
            _ if map.data()[i] == -1 => 255,
            _ if d <= reach => {
                (252.0 * (-number(params, "cost_scaling_factor") * (d * res - r)).exp()) as u8
            }
            _ => 0,
        }
    };
    (0..map.data().len()).map(cost).collect()
}

/// A costmap as prices per unit of length.
pub struct Grid {
    pub geometry: Geometry,
    pub costs: Vec<u8>,
    prices: Vec<Option<f64>>,
    diagonals: bool,
}

impl Grid {
    pub fn new(costmap: &Costmap, params: &Params) -> Self {
        let price = |cost: u8| match cost {
            253 | 254 => None,
            255 if number(params, "allow_unknown") == 0.0 => None,
            _ => Some(
                1.0 + number(params, "cost_travel_multiplier") * f64::from(cost.min(252)) / 252.0,
            ),
        };
        Self {
            geometry: *costmap.geometry(),
            costs: costmap.rows().flatten().copied().collect(),
            prices: (0..=255).map(price).collect(),
            diagonals: number(params, "connectivity") > 4.0,
        }
    }

    pub fn cost(&self, (x, y): Cell) -> Option<u8> {
        let inside = (x as usize) < self.geometry.width() && (y as usize) < self.geometry.height();
        inside.then(|| self.costs[y as usize * self.geometry.width() + x as usize])
    }

    pub fn cells(&self, keep: impl Fn(Cell) -> bool) -> Vec<Cell> {
        let width = self.geometry.width() as i32;
        (0..self.costs.len() as i32)
            .map(|i| (i % width, i / width))
            .filter(|&cell| keep(cell))
            .collect()
    }

    pub fn price(&self, cell: Cell) -> Option<f64> {
        self.prices[usize::from(self.cost(cell)?)]
    }

    /// The neighbours of a cell, and the cost of the step to each in cells.
    pub fn steps(&self, (x, y): Cell) -> impl Iterator<Item = (Cell, f64)> + use<'_> {
        const STEPS: [Cell; 8] = [
            (1, 0),
            (0, 1),
            (-1, 0),
            (0, -1),
            (1, 1),
            (-1, 1),
            (1, -1),
            (-1, -1),
        ];
        let here = self.price((x, y)).unwrap();
        STEPS[..if self.diagonals { 8 } else { 4 }]
            .iter()
            .filter_map(move |&(dx, dy)| {
                let price = f64::midpoint(here, self.price((x + dx, y + dy))?);
                let length = if dx * dy == 0 {
                    1.0
                } else {
                    self.price((x + dx, y))
                        .and(self.price((x, y + dy)))
                        .and(Some(SQRT_2))?
                };
                Some(((x + dx, y + dy), length * price))
            })
    }

    /// The optimal cost in metres to each cell that `start` can reach.
    pub fn dijkstra(&self, start: Cell) -> std::collections::HashMap<Cell, f64> {
        self.dijkstra_where(start, |_, _| true)
    }

    /// The same, over the steps that are allowed.
    pub fn dijkstra_where(
        &self,
        start: Cell,
        allows: impl Fn(Cell, Cell) -> bool + Copy,
    ) -> std::collections::HashMap<Cell, f64> {
        const SCALE: f64 = 1e9;
        let steps = |&cell: &Cell| {
            self.steps(cell)
                .filter(move |&(next, _)| allows(cell, next))
                .map(|(next, cost)| (next, (cost * SCALE) as u64))
        };
        let costs = pathfinding::prelude::dijkstra_all(&start, steps).into_iter();
        costs
            .map(|(cell, (_, cost))| (cell, cost as f64 / SCALE * self.geometry.resolution()))
            .chain([(start, 0.0)])
            .collect()
    }

    pub fn world(&self, x: f64, y: f64) -> Point {
        let (origin, res) = (self.geometry.origin(), self.geometry.resolution());
        let (sin, cos) = origin.yaw.sin_cos();
        Point::new(
            origin.x + (x * cos - y * sin) * res,
            origin.y + (x * sin + y * cos) * res,
        )
    }

    pub fn centre(&self, (x, y): Cell) -> Point {
        self.world(f64::from(x) + 0.5, f64::from(y) + 0.5)
    }

    pub fn in_cells(&self, point: Point) -> (f64, f64) {
        let (origin, res) = (self.geometry.origin(), self.geometry.resolution());
        let ((sin, cos), x, y) = (origin.yaw.sin_cos(), point.x - origin.x, point.y - origin.y);
        ((x * cos + y * sin) / res, (y * cos - x * sin) / res)
    }

    pub fn cell(&self, point: Point) -> Cell {
        let (x, y) = self.in_cells(point);
        (x.floor() as i32, y.floor() as i32)
    }

    /// Each cell whose closed square a segment touches, with the length inside it, by clipping.
    pub fn under(&self, from: Pose, to: Pose) -> Vec<(Cell, f64)> {
        let (a, b) = (self.in_cells(from.position()), self.in_cells(to.position()));
        let span = |a: f64, b: f64| a.min(b).floor() as i32 - 1..=a.max(b).floor() as i32;
        let clip = |a: f64, b: f64, cell: i32| {
            let [t0, t1] = [cell, cell + 1].map(|edge| (f64::from(edge) - a) / (b - a));
            (t0.min(t1), t0.max(t1))
        };
        let cells = span(a.1, b.1).flat_map(|y| span(a.0, b.0).map(move |x| (x, y)));
        cells
            .filter_map(|(x, y)| {
                let (across, up) = (clip(a.0, b.0, x), clip(a.1, b.1, y));
                let share = across.1.min(up.1).min(1.0) - across.0.max(up.0).max(0.0);
                (share >= 0.0).then(|| ((x, y), share * (b.0 - a.0).hypot(b.1 - a.1)))
            })
            .collect()
    }

    /// The cost integral along a path in metres, or nothing if it touches a blocked cell.
    pub fn path_cost(&self, poses: &[Pose]) -> Option<f64> {
        let pieces = poses.windows(2).flat_map(|w| self.under(w[0], w[1]));
        pieces
            .map(|(cell, length)| Some(self.price(cell)? * length * self.geometry.resolution()))
            .sum()
    }
}

pub fn facing_x(point: Point) -> Pose {
    Pose::new(point.x, point.y, 0.0)
}

pub fn distance(a: Point, b: Point) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}

/// The sharpest turn between neighbouring segments, in degrees.
pub fn sharpest_turn(poses: &[Pose]) -> f64 {
    let heading = |a: Pose, b: Pose| (b.y - a.y).atan2(b.x - a.x);
    let turn = |w: &[Pose]| {
        (heading(w[1], w[2]) - heading(w[0], w[1]))
            .cos()
            .acos()
            .to_degrees()
    };
    poses.windows(3).map(turn).fold(0.0, f64::max)
}

pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
