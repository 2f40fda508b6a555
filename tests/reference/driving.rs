//! Whether a robot with a shape can drive a path. The `geo` crate does the geometry.

use std::f64::consts::{PI, TAU};

use astar_planner::{OccupancyMap, Params, Pose};
use geo::{BoundingRect, Coord, Intersects, Polygon, Rect};

use super::{reference_params, with};

/// The most that any point of the outline moves between two checks, in metres.
const SWEEP_STEP: f64 = 0.005;

#[derive(Clone, Debug)]
pub struct Robot {
    pub corners: Vec<[f64; 2]>,
    pub model: &'static str,
    pub radius: f64,
    pub may_reverse: bool,
}

pub fn rectangle([back, front]: [f64; 2], half_width: f64) -> Vec<[f64; 2]> {
    vec![
        [back, -half_width],
        [front, -half_width],
        [front, half_width],
        [back, half_width],
    ]
}

pub fn angle_between(from: f64, to: f64) -> f64 {
    (to - from + PI).rem_euclid(TAU) - PI
}

pub fn cusps(poses: &[Pose]) -> usize {
    let is_cusp = |w: &&[Pose]| {
        (w[1].x - w[0].x) * (w[2].x - w[1].x) + (w[1].y - w[0].y) * (w[2].y - w[1].y) < 0.0
    };
    poses.windows(3).filter(is_cusp).count()
}

impl Robot {
    pub fn cart() -> Self {
        Self {
            corners: rectangle([-0.5, 0.5], 0.3),
            model: "differential",
            radius: 0.0,
            may_reverse: false,
        }
    }

    pub fn car() -> Self {
        Self {
            corners: rectangle([-0.2, 0.8], 0.3),
            model: "ackermann",
            radius: 1.0,
            may_reverse: false,
        }
    }

    #[must_use]
    pub fn reversing(self) -> Self {
        Self {
            may_reverse: true,
            ..self
        }
    }

    /// Those that the public maps have drives for, by the names of the files.
    pub fn public() -> [(&'static str, Self); 3] {
        [
            ("cart", Self::cart()),
            ("car", Self::car()),
            ("reversing_car", Self::car().reversing()),
        ]
    }

    /// With no padding and no tolerance, and unknown space forbidden.
    pub fn params(&self) -> Params {
        let params = with(
            &reference_params(),
            "footprint",
            format!("{:?}", self.corners).as_str(),
        );
        let params = with(
            &with(&params, "minimum_turning_radius", self.radius),
            "allow_reverse",
            self.may_reverse,
        );
        with(&params, "motion_model", self.model)
    }

    /// Both ends must be exact.
    pub fn check(
        &self,
        map: &OccupancyMap,
        poses: &[Pose],
        [start, goal]: [Pose; 2],
    ) -> Result<(), String> {
        if poses[0] != start || poses[poses.len() - 1] != goal {
            return Err(format!(
                "the path runs from {:?} to {:?}",
                poses[0],
                poses[poses.len() - 1]
            ));
        }
        self.check_steps(map, poses)
    }

    pub fn check_steps(&self, map: &OccupancyMap, poses: &[Pose]) -> Result<(), String> {
        poses.windows(2).try_for_each(|w| {
            let checked = self
                .check_steering(w[0], w[1])
                .and_then(|()| self.check_sweep(map, w[0], w[1]));
            checked.map_err(|fault| format!("the step from {:?} to {:?} {fault}", w[0], w[1]))
        })
    }

    pub fn check_steering(&self, from: Pose, to: Pose) -> Result<(), &'static str> {
        let (length, angle) = (
            (to.x - from.x).hypot(to.y - from.y),
            angle_between(from.yaw, to.yaw),
        );
        let slip =
            angle_between(from.yaw + angle / 2.0, (to.y - from.y).atan2(to.x - from.x)).abs();
        let is_rolling = length > 0.0 && self.model != "omni";
        let faults = [
            (length > 0.15 || angle.abs() > 0.3, "is too long"),
            (length == 0.0 && angle == 0.0, "repeats a pose"),
            (is_rolling && slip.min(PI - slip) > 0.1, "slides sideways"),
            (
                is_rolling && slip > PI / 2.0 && !self.may_reverse,
                "is in reverse",
            ),
            (
                self.model == "ackermann"
                    && 2.0 * (angle.abs() / 2.0).sin() * self.radius > 1.02 * length,
                "turns too tightly",
            ),
        ];
        faults
            .into_iter()
            .find(|(is_fault, _)| *is_fault)
            .map_or(Ok(()), |(_, fault)| Err(fault))
    }

    fn check_sweep(&self, map: &OccupancyMap, from: Pose, to: Pose) -> Result<(), &'static str> {
        let (reach, angle) = (
            self.corners
                .iter()
                .map(|[x, y]| x.hypot(*y))
                .fold(0.0, f64::max),
            angle_between(from.yaw, to.yaw),
        );
        let steps = (((to.x - from.x).hypot(to.y - from.y) + reach * angle.abs()) / SWEEP_STEP)
            .ceil()
            .max(1.0);
        let between = |share: f64| {
            Pose::new(
                from.x + (to.x - from.x) * share,
                from.y + (to.y - from.y) * share,
                from.yaw + angle * share,
            )
        };
        let touches =
            (0..=steps as u32).any(|step| self.touches(map, between(f64::from(step) / steps)));
        if touches {
            Err("touches something")
        } else {
            Ok(())
        }
    }

    /// Unknown cells and all beyond the map's edge count as solid.
    pub fn touches(&self, map: &OccupancyMap, pose: Pose) -> bool {
        let (geometry, origin) = (map.geometry(), map.geometry().origin());
        let rotated = |[x, y]: [f64; 2], yaw: f64| {
            [x * yaw.cos() - y * yaw.sin(), x * yaw.sin() + y * yaw.cos()]
        };
        let in_cells = |&corner: &[f64; 2]| {
            let [x, y] = rotated(corner, pose.yaw);
            Coord::from(rotated(
                [x + pose.x - origin.x, y + pose.y - origin.y],
                -origin.yaw,
            )) / geometry.resolution()
        };
        let outline = Polygon::new(self.corners.iter().map(in_cells).collect(), Vec::new());
        let [low, high] = outline
            .bounding_rect()
            .map(|bounds| [bounds.min(), bounds.max()])
            .unwrap();
        if low.x.min(low.y) < 0.0
            || high.x >= geometry.width() as f64
            || high.y >= geometry.height() as f64
        {
            return true;
        }
        let cells = (low.y as usize..=high.y as usize)
            .flat_map(|y| (low.x as usize..=high.x as usize).map(move |x| (x, y)));
        cells
            .filter(|(x, y)| !(0..65).contains(&map.data()[y * geometry.width() + x]))
            .any(|(x, y)| {
                let (x, y) = (x as f64, y as f64);
                outline.intersects(&Rect::new((x, y), (x + 1.0, y + 1.0)))
            })
    }
}

/// A start, a goal, and the length of a drive that is known to join them.
pub fn read_drives(file: &std::path::Path) -> Vec<([Pose; 2], f64)> {
    let drive = |line: &str| {
        let v: Vec<f64> = line
            .split(',')
            .map(|number| number.parse().unwrap())
            .collect();
        (
            [Pose::new(v[0], v[1], v[2]), Pose::new(v[3], v[4], v[5])],
            v[6],
        )
    };
    std::fs::read_to_string(file)
        .unwrap()
        .lines()
        .skip(1)
        .map(drive)
        .collect()
}

pub fn request([start, goal]: [Pose; 2]) -> astar_planner::Request<'static> {
    astar_planner::Request::new(start, goal.position()).heading(goal.yaw)
}
