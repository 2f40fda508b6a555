//! The cells at which a path may end.

use rustc_hash::FxHashSet;

use crate::costmap::cost::Graph;
use crate::grid::{Cell, Geometry, GridPoint, Point, Rect, STEPS};
use crate::params::SearchSettings;

/// A goal on the map, and the disc or square of its tolerance.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct GoalArea {
    goal: GridPoint,
    /// In cells.
    tolerance: f64,
    is_square: bool,
}

impl GoalArea {
    pub fn new(geometry: &Geometry, goal: Point, search: &SearchSettings) -> Option<Self> {
        let goal = Some(geometry.grid_point(goal)).filter(|&goal| geometry.covers(goal))?;
        let tolerance = search.tolerance / geometry.resolution();
        Some(Self {
            goal,
            tolerance,
            is_square: search.square_tolerance && tolerance > 0.0,
        })
    }

    pub fn contains(self, cell: Cell) -> bool {
        let offset = cell.centre() - self.goal;
        // NavFn takes any cell that its square touches.
        let is_near = if self.is_square {
            offset.amax() <= self.tolerance + 0.5
        } else {
            offset.norm() <= self.tolerance
        };
        is_near || cell == Cell::containing(self.goal)
    }

    /// The passable cells: the goal's own, then the others.
    pub(super) fn rings<'a>(self, graph: &'a Graph) -> impl Iterator<Item = Vec<Cell>> + 'a {
        let own = Cell::containing(self.goal);
        let others = self.nearest_first(graph.costmap.geometry().bounds(), |cell| {
            graph.is_passable(cell)
        });
        std::iter::once(Vec::from_iter(graph.is_passable(own).then_some(own))).chain(others)
    }

    /// The cells at which a path may end, in order of preference. Those are left out from which the
    /// first can be reached within the area, since no path would stop at them.
    pub fn ends(self, graph: &Graph) -> Vec<Cell> {
        let mut cells: Vec<Cell> = self.rings(graph).flatten().collect();
        let Some(&first) = cells.first() else {
            return cells;
        };
        let mut cut_off: FxHashSet<Cell> = cells
            .iter()
            .copied()
            .filter(|&cell| cell != first)
            .collect();
        let (reversed, mut front) = (graph.reversed(), vec![first]);
        while let Some(cell) = front.pop() {
            let before = reversed
                .legal_moves(graph.costmap.index(cell))
                .map(|d| cell.shifted(STEPS[d].0, STEPS[d].1));
            front.extend(before.filter(|cell| cut_off.remove(cell)));
        }
        cells.retain(|cell| cut_off.remove(cell));
        cells.insert(0, first);
        cells
    }

    /// The chosen cells within the tolerance. They come in rings, so that a large one costs nothing
    /// until it is needed.
    pub fn nearest_first(
        self,
        bounds: Rect,
        chosen: impl Fn(Cell) -> bool,
    ) -> impl Iterator<Item = Vec<Cell>> {
        const RING_WIDTH: f64 = 16.0;
        let own = Cell::containing(self.goal);
        let distance = move |cell: &Cell| (cell.centre() - self.goal).norm();
        let radius = if self.is_square {
            1.5 * (self.tolerance + 0.5)
        } else {
            self.tolerance
        };
        let radius = radius.min((bounds.x1 + bounds.y1) as f64);
        let edges = std::iter::successors(Some((-1.0, RING_WIDTH)), |&(_, outer)| {
            Some((outer, 1.5 * outer))
        });
        edges
            .take_while(move |&(inner, _)| inner < radius)
            .map(move |(inner, outer)| {
                let outer = outer.min(radius);
                let mut ring: Vec<Cell> = (Rect::of(own)
                    .grown(outer.ceil() as usize, bounds)
                    .cells())
                .filter(|cell| chosen(*cell) && inner < distance(cell) && distance(cell) <= outer)
                .filter(|cell| self.contains(*cell))
                .collect();
                ring.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
                ring
            })
    }
}
