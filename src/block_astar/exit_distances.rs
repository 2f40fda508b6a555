//! A heuristic for the escape from a large keepout zone: the octile distance from each cell to the
//! nearest passable cell, ignoring whatever lies between them.
//!
//! The technique is a chamfer distance transform, in two passes over a window around the start.
//! A passable cell may lie just outside the window, so the distance is also 0 on the window's edge
//! and beyond it. The heuristic therefore never overestimates, and it is consistent.

use crate::costmap::cost::{DIAGONAL, Graph, STRAIGHT};
use crate::grid::{Cell, Rect};

/// The first window extends this many cells around the start.
const FIRST_MARGIN_CELLS: usize = 32;
/// The neighbours that come before a cell in row order, each with the length of the step to it.
const EARLIER_NEIGHBOURS: [(isize, isize, u32); 4] = [
    (-1, 0, STRAIGHT),
    (-1, -1, DIAGONAL),
    (0, -1, STRAIGHT),
    (1, -1, DIAGONAL),
];

pub(super) struct ExitDistances {
    window: Rect,
    /// The distances row by row, on the scale on which a straight step is [`STRAIGHT`] long. They
    /// have a border of one cell around the window.
    distances: Vec<u32>,
}

impl ExitDistances {
    /// The window doubles in size until it extends `slack_cells` beyond the nearest passable cell.
    pub fn around(graph: &Graph, start: Cell, slack_cells: usize) -> Self {
        let bounds = graph.costmap.geometry().bounds();
        let mut margin = FIRST_MARGIN_CELLS;
        loop {
            let window = Rect::around(start, margin, bounds);
            if window == bounds || window.cells().any(|cell| graph.is_passable(cell)) {
                return Self::within(graph, window.grown(slack_cells, bounds));
            }
            margin *= 2;
        }
    }

    fn within(graph: &Graph, window: Rect) -> Self {
        const FAR: u32 = u32::MAX / 2;
        let geometry = graph.costmap.geometry();
        let stride = window.width() + 2;
        let mut distances = Vec::with_capacity(stride * (window.height() + 2));
        let mut blocked_indices = Vec::new();
        for y in window.y0 as i32 - 1..=window.y1 as i32 {
            for x in window.x0 as i32 - 1..=window.x1 as i32 {
                let cell = Cell::new(x, y);
                if !geometry.contains(cell) {
                    distances.push(FAR);
                } else if window.overlaps(Rect::of(cell)) && !graph.is_passable(cell) {
                    blocked_indices.push(distances.len());
                    distances.push(FAR);
                } else {
                    distances.push(0);
                }
            }
        }

        // The first pass reads the earlier neighbours, and the second reads their opposites.
        let mut relax = |index: usize, sign: isize| {
            for (dx, dy, step) in EARLIER_NEIGHBOURS {
                let neighbour = index.wrapping_add_signed(sign * (dy * stride as isize + dx));
                distances[index] = distances[index].min(distances[neighbour] + step);
            }
        };
        for &index in &blocked_indices {
            relax(index, 1);
        }
        for &index in blocked_indices.iter().rev() {
            relax(index, -1);
        }
        Self { window, distances }
    }

    /// The lower bound for a cell of the map or its border.
    pub fn at(&self, cell: Cell) -> u64 {
        let column = (cell.x - self.window.x0 as i32) as usize;
        let row = (cell.y - self.window.y0 as i32) as usize;
        if column >= self.window.width() || row >= self.window.height() {
            return 0;
        }
        u64::from(self.distances[(row + 1) * (self.window.width() + 2) + column + 1])
    }
}
