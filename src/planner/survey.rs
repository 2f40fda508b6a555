//! Measures the room that a task's robot has, and finds the obstacles round a place.

use super::problem::Problem;
use crate::block_astar::{self, Bottleneck, BottleneckSearch, Clearance, GoalArea};
use crate::costmap::cost::Graph;
use crate::costmap::{Costmap, INSCRIBED, Obstacle};
use crate::grid::{Cell, Point, Pose, Rect};
use crate::hybrid_astar::{CollisionChecker, GridPose};

pub(super) struct Survey<'a> {
    problem: &'a Problem<'a>,
    pub costmap: &'a Costmap,
    pub graph: Graph<'a>,
    /// For a robot with a shape, of which the widest circle is surveyed.
    pub checker: Option<CollisionChecker<'a>>,
}

impl<'a> Survey<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let checker = problem
            .config
            .steering
            .has_shape()
            .then(|| CollisionChecker::new(problem.costmap, &problem.config.travel));
        Self {
            problem,
            costmap: problem.costmap,
            graph: problem.graph(),
            checker,
        }
    }

    pub fn bottleneck(
        &self,
        ends: &[Vec<Cell>; 2],
        may_go_against: bool,
    ) -> Result<Option<Bottleneck>, block_astar::StopReason> {
        let (width_at, limits) = (&|cell| self.width_at(cell), self.problem.limits());
        BottleneckSearch {
            graph: &self.graph,
            width_at,
            may_go_against,
            limits,
        }
        .bottleneck([&ends[0], &ends[1]])
    }

    /// A step against the traffic that would be needed even if there were no obstacles.
    pub fn forbidden_step(&self, ends: &[Vec<Cell>; 2]) -> Option<Bottleneck> {
        let (width_at, limits) = (&|_| Clearance::Open, self.problem.limits());
        BottleneckSearch {
            graph: &self.graph,
            width_at,
            may_go_against: true,
            limits,
        }
        .bottleneck([&ends[0], &ends[1]])
        .ok()?
    }

    /// The cells at which a path may start, after any escape, and those at which it may end.
    pub fn ends(&self) -> Option<[Vec<Cell>; 2]> {
        let (geometry, request) = (self.costmap.geometry(), &self.problem.request);
        let start = geometry
            .cell_at(self.centre(request.start))
            .or(geometry.cell_at(request.start.position()))?;
        let escapes = self
            .checker
            .is_none()
            .then(|| self.problem.escapes(&self.graph).ok())
            .flatten();
        let exits = escapes
            .into_iter()
            .flatten()
            .filter_map(|escape| escape.last().copied());
        let goal = request
            .heading
            .map(|yaw| self.centre(Pose::new(request.goal.x, request.goal.y, yaw)));
        let goal = goal
            .filter(|&goal| geometry.cell_at(goal).is_some())
            .unwrap_or(request.goal);
        let near = GoalArea::new(geometry, goal, &self.problem.config.search)?
            .nearest_first(geometry.bounds(), |_| true);
        Some([
            [start].into_iter().chain(exits).collect(),
            geometry
                .cell_at(goal)
                .into_iter()
                .chain(near.flatten())
                .collect(),
        ])
    }

    fn width_at(&self, cell: Cell) -> Clearance {
        if let Some(obstacle) = self.obstacle_at(cell) {
            return Clearance::Shut(obstacle);
        }
        let squared = match &self.checker {
            Some(checker) => Some(checker.clearance(cell))
                .filter(|&cells| self.metres(cells) <= checker.inscribed_radius())
                .map(|cells| (cells * cells).round() as i64),
            None if self.costmap.cost(cell) == INSCRIBED => self.squared_clearance(cell),
            None => None,
        };
        squared.map_or(Clearance::Open, |squared| Clearance::Narrow(squared as u32))
    }

    /// It looks at ever larger squares, until none farther out could be nearer.
    fn squared_clearance(&self, cell: Cell) -> Option<i64> {
        let (geometry, mut least) = (self.costmap.geometry(), None);
        for ring in 1..=self.reach() as i32 + 1 {
            if least.is_some_and(|least| least <= i64::from(ring).pow(2)) {
                break;
            }
            let rim = (-ring..ring).flat_map(|along| {
                [
                    (along, -ring),
                    (ring, along),
                    (-along, ring),
                    (-ring, -along),
                ]
            });
            let walls = rim
                .map(|(dx, dy)| cell.shifted(dx, dy))
                .filter(|&at| geometry.contains(at) && self.costmap.is_inflated(at));
            least = walls.map(|at| at.squared_distance(cell)).chain(least).min();
        }
        least
    }

    /// The one that lies deepest under the robot.
    pub fn nearest_obstacle(&self, pose: Pose) -> Option<(Obstacle, Cell)> {
        let own = self.costmap.geometry().cell_at(pose.position())?;
        let distance = |&(_, cell): &(Obstacle, Cell)| {
            let under = pose
                .isometry()
                .inverse_transform_point(&[self.place(cell).x, self.place(cell).y].into());
            let to_outline = if self.checker.is_some() {
                self.costmap.robot_shape().distance_to(under)
            } else {
                0.0
            };
            (to_outline.to_bits(), cell.squared_distance(own))
        };
        let counts = |&(obstacle, cell): &(Obstacle, Cell)| {
            self.checker.is_some()
                || cell == own
                || obstacle != Obstacle::Edge && self.costmap.is_inflated(cell)
        };
        self.around(own, self.reach() + 2.0)
            .filter(counts)
            .min_by_key(distance)
    }

    /// The obstacles within that many cells, with the map's border among them.
    pub fn around(&self, cell: Cell, radius: f64) -> impl Iterator<Item = (Obstacle, Cell)> {
        let bounds = self.costmap.geometry().bounds();
        let padded = Rect {
            x1: bounds.x1 + 2,
            y1: bounds.y1 + 2,
            ..bounds
        };
        let cells = Rect::around(cell.shifted(1, 1), radius as usize, padded)
            .cells()
            .map(|at| at.shifted(-1, -1));
        cells
            .filter(move |at| at.squared_distance(cell) as f64 <= radius * radius)
            .filter_map(|at| Some((self.obstacle_at(at)?, at)))
    }

    pub fn obstacle_at(&self, cell: Cell) -> Option<Obstacle> {
        self.costmap
            .obstacle_at(cell, self.problem.config.travel.allow_unknown)
    }

    /// Of the circle that is surveyed.
    fn centre(&self, pose: Pose) -> Point {
        let geometry = self.costmap.geometry();
        self.checker.as_ref().map_or(pose.position(), |checker| {
            geometry.world_point(checker.incentre_at(&GridPose::of(pose, geometry)))
        })
    }

    /// The cells from its origin within which the robot can touch something.
    pub fn reach(&self) -> f64 {
        let metres = if self.checker.is_some() {
            self.costmap.robot_shape().circumscribed_radius()
        } else {
            self.costmap.robot_radius()
        };
        metres / self.costmap.geometry().resolution()
    }

    pub fn radius_of(&self, width: Clearance) -> f64 {
        match width {
            Clearance::Shut(_) | Clearance::Against => 0.0,
            Clearance::Narrow(squared) => self.metres(f64::from(squared).sqrt()),
            Clearance::Open => self.checker.as_ref().map_or(
                self.costmap.robot_radius(),
                CollisionChecker::inscribed_radius,
            ),
        }
    }

    fn metres(&self, cells: f64) -> f64 {
        cells * self.costmap.geometry().resolution()
    }

    pub fn place(&self, cell: Cell) -> Point {
        self.costmap.geometry().world_point(cell.centre())
    }
}
