//! A floor plan of solid and free cells, with ray casting, inflation and a simple A* of its own.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::geometry::{Area, CELL, Cell, Xy, cell_of, centre, xy};

/// The steps to a cell's neighbours. The four diagonal ones come last.
const NEIGHBOURS: [Cell; 8] = [
    (1, 0),
    (0, 1),
    (-1, 0),
    (0, -1),
    (1, 1),
    (-1, 1),
    (1, -1),
    (-1, -1),
];
const STRAIGHT_STEP_COST: u32 = 100;
const DIAGONAL_STEP_COST: u32 = 141;

/// Its lower left corner is at the origin. Everything beyond its edge is solid.
#[derive(Clone)]
pub struct Floor {
    pub width: i32,
    pub height: i32,
    solid: Vec<bool>,
}

/// Where a ray has hit a solid cell.
#[derive(Clone, Copy)]
pub struct RayHit {
    pub cell: Cell,
    pub distance: f64,
}

impl Floor {
    /// A floor whose cells are all solid, or all free.
    pub fn filled(size: Xy, is_solid: bool) -> Self {
        let (width, height) = cell_of(size.add_scalar(CELL / 2.0));
        Self {
            width,
            height,
            solid: vec![is_solid; (width * height) as usize],
        }
    }

    pub fn size(&self) -> Xy {
        xy(self.width.into(), self.height.into()) * CELL
    }

    /// A cell's position in the order of `cells`. It is `None` beyond the edge.
    pub fn index(&self, (x, y): Cell) -> Option<usize> {
        let is_inside = (x as u32) < self.width as u32 && (y as u32) < self.height as u32;
        is_inside.then(|| (y * self.width + x) as usize)
    }

    /// All the cells, row by row.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let width = self.width;
        (0..self.height).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    pub fn is_solid(&self, cell: Cell) -> bool {
        self.index(cell).is_none_or(|index| self.solid[index])
    }

    pub fn set(&mut self, cell: Cell, is_solid: bool) {
        if let Some(index) = self.index(cell) {
            self.solid[index] = is_solid;
        }
    }

    pub fn fill(&mut self, area: Area, is_solid: bool) {
        for cell in area.cells() {
            self.set(cell, is_solid);
        }
    }

    /// A copy of the floor in which these areas are solid.
    #[must_use]
    pub fn with(&self, areas: impl IntoIterator<Item = Area>) -> Self {
        let mut floor = self.clone();
        for area in areas {
            floor.fill(area, true);
        }
        floor
    }

    /// A copy of the floor in which left and right are swapped.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        let mut floor = self.clone();
        for row in floor.solid.chunks_mut(self.width as usize) {
            row.reverse();
        }
        floor
    }

    /// The first solid cell within `range` along a ray. `direction` must be a unit vector.
    pub fn cast_ray(&self, from: Xy, direction: Xy, range: f64) -> Option<RayHit> {
        self.trace_ray(from, direction, range, |_| ())
    }

    /// Like `cast_ray`, and calls `visit_free` for each free cell on the way.
    pub fn trace_ray(
        &self,
        from: Xy,
        direction: Xy,
        range: f64,
        mut visit_free: impl FnMut(Cell),
    ) -> Option<RayHit> {
        let (column, row) = cell_of(from);
        let mut x = RayAxis::new(from.x, column, direction.x);
        let mut y = RayAxis::new(from.y, row, direction.y);
        let mut distance = 0.0;
        while distance <= range {
            let cell = (x.index, y.index);
            if self.is_solid(cell) {
                return Some(RayHit { cell, distance });
            }
            visit_free(cell);
            distance = if x.next_crossing < y.next_crossing {
                x.advance()
            } else {
                y.advance()
            };
        }
        None
    }

    /// The nearest solid cell that a disc touches.
    pub fn touched_by_disc(&self, centre: Xy, radius: f64) -> Option<Cell> {
        Area::square_around(centre, 2.0 * (radius + CELL))
            .cells()
            .filter(|&cell| self.is_solid(cell))
            .map(|cell| (cell, Area::of_cell(cell).distance(centre)))
            .filter(|&(_, distance)| distance < radius)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(cell, _)| cell)
    }

    /// The centre of the nearest free cell. `None` if there is none within `range` metres.
    pub fn nearest_free_point(&self, point: Xy, range: f64) -> Option<Xy> {
        let distance = |other: &Xy| (other - point).norm();
        Area::square_around(point, 2.0 * range)
            .cells()
            .filter(|&cell| !self.is_solid(cell))
            .map(centre)
            .filter(|other| distance(other) <= range)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Makes every cell solid whose centre is within `radius` of the centre of this cell.
    pub fn fill_disc(&mut self, (x, y): Cell, radius: f64) {
        let radius_cells = radius / CELL;
        for dy in -(radius_cells as i32)..=radius_cells as i32 {
            let half_width = (radius_cells * radius_cells - f64::from(dy * dy)).sqrt() as i32;
            let first = self.index(((x - half_width).max(0), y + dy));
            let last = self.index(((x + half_width).min(self.width - 1), y + dy));
            if let (Some(first), Some(last)) = (first, last) {
                self.solid[first..=last].fill(true);
            }
        }
    }

    /// A copy that is solid wherever the centre of a disc with this radius cannot be.
    #[must_use]
    pub fn inflated(&self, radius: f64) -> Self {
        let has_free_neighbour = |(x, y): Cell| {
            let mut sides = NEIGHBOURS[..4].iter();
            sides.any(|(dx, dy)| !self.is_solid((x + dx, y + dy)))
        };
        let mut inflated = self.clone();
        for cell in self.cells() {
            if self.is_solid(cell) && has_free_neighbour(cell) {
                inflated.fill_disc(cell, radius);
            }
        }
        inflated
    }

    /// The shortest 8-connected path over free cells to within `tolerance` of the goal.
    pub fn shortest_path(&self, from: Xy, goal: Xy, tolerance: f64) -> Option<Vec<Xy>> {
        let start = cell_of(from);
        let goal_cell = cell_of(goal);
        let octile_distance = |(x, y): Cell| {
            let dx = x.abs_diff(goal_cell.0);
            let dy = y.abs_diff(goal_cell.1);
            STRAIGHT_STEP_COST * dx.abs_diff(dy) + DIAGONAL_STEP_COST * dx.min(dy)
        };
        let mut costs = vec![u32::MAX; self.solid.len()];
        let mut parents = vec![start; self.solid.len()];
        costs[self.index(start)?] = 0;
        let mut open = BinaryHeap::from([(Reverse(octile_distance(start)), 0, start)]);
        while let Some((_, cost, cell)) = open.pop() {
            if cell == goal_cell || (centre(cell) - goal).norm() <= tolerance {
                return self.backtrack(&parents, start, cell);
            }
            for (dx, dy) in NEIGHBOURS {
                let next = (cell.0 + dx, cell.1 + dy);
                let step_cost = if dx == 0 || dy == 0 {
                    STRAIGHT_STEP_COST
                } else {
                    DIAGONAL_STEP_COST
                };
                let next_cost = cost + step_cost;
                if let Some(index) = self.index(next)
                    && !self.solid[index]
                    && next_cost < costs[index]
                {
                    costs[index] = next_cost;
                    parents[index] = cell;
                    open.push((Reverse(next_cost + octile_distance(next)), next_cost, next));
                }
            }
        }
        None
    }

    fn backtrack(&self, parents: &[Cell], start: Cell, end: Cell) -> Option<Vec<Xy>> {
        let mut path = vec![centre(end)];
        let mut cell = end;
        while cell != start {
            cell = parents[self.index(cell)?];
            path.push(centre(cell));
        }
        path.reverse();
        Some(path)
    }
}

/// The progress of a ray along one axis of the grid.
struct RayAxis {
    /// The column or the row that the ray is in.
    index: i32,
    index_step: i32,
    /// The distance along the ray at which it enters the next column or row.
    next_crossing: f64,
    distance_per_cell: f64,
}

impl RayAxis {
    fn new(from: f64, index: i32, direction: f64) -> Self {
        let next_edge = f64::from(index + i32::from(direction > 0.0)) * CELL;
        let next_crossing = if direction == 0.0 {
            f64::INFINITY
        } else {
            (next_edge - from) / direction
        };
        Self {
            index,
            index_step: direction.signum() as i32,
            next_crossing,
            distance_per_cell: CELL / direction.abs(),
        }
    }

    /// Moves into the next column or row, and returns the distance at which the ray enters it.
    fn advance(&mut self) -> f64 {
        let distance = self.next_crossing;
        self.next_crossing += self.distance_per_cell;
        self.index += self.index_step;
        distance
    }
}
