//! Measures the room that a task's robot has, and finds the obstacles round a place.

use super::task::Task;
use crate::costmap::model::Graph;
use crate::costmap::{Costmap, INSCRIBED, Obstacle};
use crate::grid::{Cell, Point, Pose, Rect};
use crate::search::{self, GoalArea, Neck, Widest, Width};
use crate::steering::{Placement, Room};

pub(super) struct Survey<'a> {
    task: &'a Task<'a>,
    pub costmap: &'a Costmap,
    pub graph: Graph<'a>,
    /// For a robot with a shape, of which the widest circle is surveyed.
    pub room: Option<Room<'a>>,
}

impl<'a> Survey<'a> {
    pub fn new(task: &'a Task<'a>) -> Self {
        let room = task.profile.steering.has_shape().then(|| Room::new(task.costmap, &task.profile.travel));
        Self { task, costmap: task.costmap, graph: task.graph(), room }
    }

    pub fn neck(&self, ends: &[Vec<Cell>; 2], may_go_against: bool) -> Result<Option<Neck>, search::Stop> {
        let (width_at, limits) = (&|cell| self.width_at(cell), self.task.limits());
        Widest { graph: &self.graph, width_at, may_go_against, limits }.neck([&ends[0], &ends[1]])
    }

    /// A step against the traffic that would be needed even if there were no obstacles.
    pub fn forbidden_step(&self, ends: &[Vec<Cell>; 2]) -> Option<Neck> {
        let (width_at, limits) = (&|_| Width::Open, self.task.limits());
        Widest { graph: &self.graph, width_at, may_go_against: true, limits }
            .neck([&ends[0], &ends[1]])
            .ok()?
    }

    /// The cells at which a path may start, after any escape, and those at which it may end.
    pub fn ends(&self) -> Option<[Vec<Cell>; 2]> {
        let (geometry, request) = (self.costmap.geometry(), &self.task.request);
        let start =
            geometry.cell_at(self.centre(request.start)).or(geometry.cell_at(request.start.position()))?;
        let escapes = self.room.is_none().then(|| self.task.escapes(&self.graph).ok()).flatten();
        let exits = escapes.into_iter().flatten().filter_map(|escape| escape.last().copied());
        let goal = request.heading.map(|yaw| self.centre(Pose::new(request.goal.x, request.goal.y, yaw)));
        let goal = goal.filter(|&goal| geometry.cell_at(goal).is_some()).unwrap_or(request.goal);
        let near = GoalArea::new(geometry, goal, &self.task.profile.search)?
            .nearest_first(geometry.bounds(), |_| true);
        Some([
            [start].into_iter().chain(exits).collect(),
            geometry.cell_at(goal).into_iter().chain(near.flatten()).collect(),
        ])
    }

    fn width_at(&self, cell: Cell) -> Width {
        if let Some(obstacle) = self.obstacle_at(cell) {
            return Width::Shut(obstacle);
        }
        let squared = match &self.room {
            Some(room) => Some(room.clearance(cell))
                .filter(|&cells| self.metres(cells) <= room.half_width())
                .map(|cells| (cells * cells).round() as i64),
            None if self.costmap.cost(cell) == INSCRIBED => self.squared_clearance(cell),
            None => None,
        };
        squared.map_or(Width::Open, |squared| Width::Narrow(squared as u32))
    }

    /// It looks at ever larger squares, until none farther out could be nearer.
    fn squared_clearance(&self, cell: Cell) -> Option<i64> {
        let (geometry, mut least) = (self.costmap.geometry(), None);
        for ring in 1..=self.reach() as i32 + 1 {
            if least.is_some_and(|least| least <= i64::from(ring).pow(2)) {
                break;
            }
            let rim = (-ring..ring)
                .flat_map(|along| [(along, -ring), (ring, along), (-along, ring), (-ring, -along)]);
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
            let under =
                pose.isometry().inverse_transform_point(&[self.place(cell).x, self.place(cell).y].into());
            let to_outline = if self.room.is_some() { self.costmap.body().distance_to(under) } else { 0.0 };
            (to_outline.to_bits(), cell.squared_distance(own))
        };
        let counts = |&(obstacle, cell): &(Obstacle, Cell)| {
            self.room.is_some() || cell == own || obstacle != Obstacle::Edge && self.costmap.is_inflated(cell)
        };
        self.around(own, self.reach() + 2.0).filter(counts).min_by_key(distance)
    }

    /// The obstacles within that many cells, with the map's border among them.
    pub fn around(&self, cell: Cell, radius: f64) -> impl Iterator<Item = (Obstacle, Cell)> {
        let bounds = self.costmap.geometry().bounds();
        let padded = Rect { x1: bounds.x1 + 2, y1: bounds.y1 + 2, ..bounds };
        let cells =
            Rect::around(cell.shifted(1, 1), radius as usize, padded).cells().map(|at| at.shifted(-1, -1));
        cells
            .filter(move |at| at.squared_distance(cell) as f64 <= radius * radius)
            .filter_map(|at| Some((self.obstacle_at(at)?, at)))
    }

    pub fn obstacle_at(&self, cell: Cell) -> Option<Obstacle> {
        self.costmap.obstacle_at(cell, self.task.profile.travel.allow_unknown)
    }

    /// Of the circle that is surveyed.
    fn centre(&self, pose: Pose) -> Point {
        let geometry = self.costmap.geometry();
        self.room.as_ref().map_or(pose.position(), |room| {
            geometry.world_point(room.heart_of(&Placement::of(pose, geometry)))
        })
    }

    /// The cells from its origin within which the robot can touch something.
    pub fn reach(&self) -> f64 {
        let metres = if self.room.is_some() {
            self.costmap.body().circumscribed_radius()
        } else {
            self.costmap.robot_radius()
        };
        metres / self.costmap.geometry().resolution()
    }

    pub fn radius_of(&self, width: Width) -> f64 {
        match width {
            Width::Shut(_) | Width::Against => 0.0,
            Width::Narrow(squared) => self.metres(f64::from(squared).sqrt()),
            Width::Open => self.room.as_ref().map_or(self.costmap.robot_radius(), Room::half_width),
        }
    }

    fn metres(&self, cells: f64) -> f64 {
        cells * self.costmap.geometry().resolution()
    }

    pub fn place(&self, cell: Cell) -> Point {
        self.costmap.geometry().world_point(cell.centre())
    }
}
