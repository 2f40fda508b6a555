//! Plane geometry, and a floor of solid and free cells.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub type Xy = nalgebra::Vector2<f64>;
pub type Cell = (i32, i32);

/// Metres.
pub const CELL: f64 = 0.05;

pub fn xy(x: f64, y: f64) -> Xy {
    Xy::new(x, y)
}

pub fn heading(angle: f64) -> Xy {
    xy(angle.cos(), angle.sin())
}

pub fn cell_of(point: Xy) -> Cell {
    (
        (point.x / CELL).floor() as i32,
        (point.y / CELL).floor() as i32,
    )
}

pub fn centre((x, y): Cell) -> Xy {
    xy(f64::from(x) + 0.5, f64::from(y) + 0.5) * CELL
}

pub fn length(path: &[Xy]) -> f64 {
    path.windows(2).map(|w| (w[1] - w[0]).norm()).sum()
}

/// The index of the nearest point, and its distance.
pub fn nearest(path: &[Xy], to: Xy) -> (usize, f64) {
    let gaps = path
        .iter()
        .map(|point| (point - to).norm_squared())
        .enumerate();
    gaps.min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or((0, f64::INFINITY), |(index, gap)| (index, gap.sqrt()))
}

/// A rectangle along the axes.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub low: Xy,
    pub high: Xy,
}

impl Area {
    pub fn new([x0, x1]: [f64; 2], [y0, y1]: [f64; 2]) -> Self {
        Self {
            low: xy(x0, y0),
            high: xy(x1, y1),
        }
    }

    pub fn around(centre: Xy, size: Xy) -> Self {
        Self {
            low: centre - size / 2.0,
            high: centre + size / 2.0,
        }
    }

    pub fn corners(self) -> [Xy; 4] {
        [
            self.low,
            xy(self.high.x, self.low.y),
            self.high,
            xy(self.low.x, self.high.y),
        ]
    }

    /// Zero inside.
    pub fn distance(self, point: Xy) -> f64 {
        (point - point.sup(&self.low).inf(&self.high)).norm()
    }

    /// The distances along a unit direction at which a ray enters and leaves it.
    pub fn crossing(self, from: Xy, direction: Xy) -> Option<[f64; 2]> {
        let [a, b] = [self.low, self.high].map(|corner| (corner - from).component_div(&direction));
        Some([a.inf(&b).max().max(0.0), a.sup(&b).min()])
            .filter(|[enters, leaves]| enters <= leaves)
    }

    /// Those whose centres it holds.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let [(x0, y0), (x1, y1)] =
            [self.low, self.high].map(|corner| cell_of(corner.add_scalar(CELL / 2.0)));
        (y0..y1).flat_map(move |y| (x0..x1).map(move |x| (x, y)))
    }
}

/// Its origin is at zero, and all beyond its edge is solid.
#[derive(Clone)]
pub struct Floor {
    pub width: i32,
    pub height: i32,
    solid: Vec<bool>,
}

impl Floor {
    pub fn filled(size: Xy, solid: bool) -> Self {
        let (width, height) = cell_of(size.add_scalar(CELL / 2.0));
        Self {
            width,
            height,
            solid: vec![solid; (width * height) as usize],
        }
    }

    pub fn size(&self) -> Xy {
        xy(self.width.into(), self.height.into()) * CELL
    }

    pub fn index(&self, (x, y): Cell) -> Option<usize> {
        ((x as u32) < self.width as u32 && (y as u32) < self.height as u32)
            .then(|| (y * self.width + x) as usize)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        Area {
            low: Xy::zeros(),
            high: self.size(),
        }
        .cells()
    }

    pub fn is_solid(&self, cell: Cell) -> bool {
        self.index(cell).is_none_or(|index| self.solid[index])
    }

    pub fn set(&mut self, cell: Cell, solid: bool) {
        if let Some(index) = self.index(cell) {
            self.solid[index] = solid;
        }
    }

    pub fn fill(&mut self, area: Area, solid: bool) {
        area.cells().for_each(|cell| self.set(cell, solid));
    }

    #[must_use]
    pub fn with(&self, areas: impl IntoIterator<Item = Area>) -> Self {
        let mut floor = self.clone();
        areas.into_iter().for_each(|area| floor.fill(area, true));
        floor
    }

    /// The first solid cell along a unit direction, and how far it is. `cross` hears of each free one.
    pub fn cast(
        &self,
        from: Xy,
        direction: Xy,
        range: f64,
        mut cross: impl FnMut(Cell),
    ) -> Option<(Cell, f64)> {
        let mut cell = cell_of(from);
        let axis = |from: f64, index: i32, along: f64| {
            let edge = f64::from(index + i32::from(along > 0.0)) * CELL;
            (
                if along == 0.0 {
                    f64::INFINITY
                } else {
                    (edge - from) / along
                },
                CELL / along.abs(),
                along.signum() as i32,
            )
        };
        let (mut next_x, every_x, step_x) = axis(from.x, cell.0, direction.x);
        let (mut next_y, every_y, step_y) = axis(from.y, cell.1, direction.y);
        let mut distance = 0.0;
        while distance <= range {
            if self.is_solid(cell) {
                return Some((cell, distance));
            }
            cross(cell);
            if next_x < next_y {
                (distance, next_x, cell.0) = (next_x, next_x + every_x, cell.0 + step_x);
            } else {
                (distance, next_y, cell.1) = (next_y, next_y + every_y, cell.1 + step_y);
            }
        }
        None
    }

    /// The nearest solid cell whose square is within `radius`, and how far that is.
    pub fn contact(&self, point: Xy, radius: f64) -> Option<(Cell, f64)> {
        let window = Area::around(point, Xy::repeat(2.0 * (radius + CELL)))
            .cells()
            .filter(|&cell| self.is_solid(cell));
        let gaps = window.map(|cell| {
            (
                cell,
                Area::around(centre(cell), Xy::repeat(CELL)).distance(point),
            )
        });
        gaps.filter(|&(_, gap)| gap < radius)
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Makes solid the cells whose centres are within `radius` of this one's.
    pub fn stamp(&mut self, (x, y): Cell, radius: f64) {
        let reach = radius / CELL;
        for dy in -(reach as i32)..=reach as i32 {
            let half = (reach * reach - f64::from(dy * dy)).sqrt() as i32;
            let ends = [(x - half).max(0), (x + half).min(self.width - 1)]
                .map(|x| self.index((x, y + dy)));
            if let [Some(first), Some(last)] = ends {
                self.solid[first..=last].fill(true);
            }
        }
    }

    /// Where the centre of a disc may not be.
    #[must_use]
    pub fn grown(&self, radius: f64) -> Self {
        let is_edge = |&(x, y): &Cell| {
            self.is_solid((x, y))
                && [(1, 0), (-1, 0), (0, 1), (0, -1)]
                    .iter()
                    .any(|(dx, dy)| !self.is_solid((x + dx, y + dy)))
        };
        let mut grown = self.clone();
        self.cells()
            .filter(is_edge)
            .for_each(|cell| grown.stamp(cell, radius));
        grown
    }

    /// The shortest way over free cells to within `tolerance` of a goal, with eight neighbours.
    pub fn route(&self, from: Xy, goal: Xy, tolerance: f64) -> Option<Vec<Xy>> {
        let (start, end) = (cell_of(from), cell_of(goal));
        let estimate = |(x, y): Cell| {
            let (dx, dy) = (x.abs_diff(end.0), y.abs_diff(end.1));
            100 * dx.max(dy) + 41 * dx.min(dy)
        };
        let mut best = vec![(u32::MAX, start); self.solid.len()];
        best[self.index(start)?].0 = 0;
        let mut open = BinaryHeap::from([(Reverse(estimate(start)), 0, start)]);
        while let Some((_, cost, (x, y))) = open.pop() {
            if (x, y) == end || (centre((x, y)) - goal).norm() <= tolerance {
                let back = std::iter::successors(Some((x, y)), |&cell| {
                    (cell != start).then(|| Some(best[self.index(cell)?].1))?
                });
                return Some(
                    back.map(centre)
                        .collect::<Vec<_>>()
                        .into_iter()
                        .rev()
                        .collect(),
                );
            }
            for (dx, dy) in [
                (1, 0),
                (0, 1),
                (-1, 0),
                (0, -1),
                (1, 1),
                (-1, 1),
                (1, -1),
                (-1, -1),
            ] {
                let (next, cost) = (
                    (x + dx, y + dy),
                    cost + if dx * dy == 0 { 100 } else { 141 },
                );
                if let Some(index) = self
                    .index(next)
                    .filter(|&index| !self.solid[index] && cost < best[index].0)
                {
                    best[index] = (cost, (x, y));
                    open.push((Reverse(cost + estimate(next)), cost, next));
                }
            }
        }
        None
    }
}
