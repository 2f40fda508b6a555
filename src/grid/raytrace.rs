//! Lists the cells that a line segment touches, by the grid traversal of Amanatides and Woo.
//!
//! The traversal is conservative. A segment that passes through a corner of a cell touches all four
//! cells at that corner, and a segment that runs along a grid line touches the cells on both sides.

use super::{Cell, GridPoint};

/// A segment that comes within this distance of a corner, or runs within this distance of a grid
/// line, touches all the cells there. Floating-point error then cannot move a free segment into a
/// blocked cell.
const TOUCH_TOLERANCE_CELLS: f64 = 1e-7;

/// Calls `visit` for each cell that the segment touches, in order from `from` to `to`.
///
/// `visit` receives the cell and the length of the segment inside the cell, in cells. The length is
/// 0 for a cell that is touched only at a corner or along an edge. `visit` returns whether to
/// continue. The result is false if `visit` stopped the traversal.
#[inline]
pub(crate) fn walk(
    from: GridPoint,
    to: GridPoint,
    mut visit: impl FnMut(Cell, f64) -> bool,
) -> bool {
    let grid_line_x = shared_grid_line(from.x, to.x);
    let grid_line_y = shared_grid_line(from.y, to.y);
    let is_on_grid_line = grid_line_x.is_some() || grid_line_y.is_some();
    if !is_on_grid_line || Cell::containing(from) == Cell::containing(to) {
        return traverse(from, to, visit);
    }
    traverse(from, to, |cell, length| {
        let cell_across_line =
            Cell::new(mirrored(cell.x, grid_line_x), mirrored(cell.y, grid_line_y));
        visit(cell, length) && visit(cell_across_line, 0.0)
    })
}

/// Like `walk`, but a segment that runs along a grid line visits the cells on only one side.
#[inline]
fn traverse(from: GridPoint, to: GridPoint, mut visit: impl FnMut(Cell, f64) -> bool) -> bool {
    let mut cell = Cell::containing(from);
    let last = Cell::containing(to);
    let length = (to - from).norm();
    let mut x = AxisCrossings::new(from.x, to.x, cell.x, length);
    let mut y = AxisCrossings::new(from.y, to.y, cell.y, length);
    // The distance from `from` to the point where the segment enters `cell`.
    let mut entry_distance = 0.0;
    while cell != last {
        // An axis that has reached the last cell must not step again, whatever the rounding.
        let next_x = if cell.x == last.x {
            f64::INFINITY
        } else {
            x.next_distance
        };
        let next_y = if cell.y == last.y {
            f64::INFINITY
        } else {
            y.next_distance
        };
        let exit_distance = if next_x < next_y { next_x } else { next_y };
        if !visit(cell, exit_distance - entry_distance) {
            return false;
        }
        entry_distance = exit_distance;

        let crosses_x = next_x <= exit_distance + TOUCH_TOLERANCE_CELLS;
        let crosses_y = next_y <= exit_distance + TOUCH_TOLERANCE_CELLS;
        if crosses_x && crosses_y {
            // The segment passes through a corner, so it touches the two cells beside the corner.
            let should_continue = visit(cell.shifted(x.index_step, 0), 0.0)
                && visit(cell.shifted(0, y.index_step), 0.0);
            if !should_continue {
                return false;
            }
        }
        if crosses_x {
            cell.x += x.index_step;
            x.next_distance += x.spacing;
        }
        if crosses_y {
            cell.y += y.index_step;
            y.next_distance += y.spacing;
        }
    }
    visit(last, length - entry_distance)
}

/// The grid line that both ends of a segment lie on, given their coordinates on one axis. Returns
/// `None` if there is no such line. Line 0 also gives `None`, because it is the edge of the map and
/// has cells on only one side.
fn shared_grid_line(from: f64, to: f64) -> Option<i32> {
    let line = (from + 0.5) as i32;
    let is_on_line = |coordinate: f64| (coordinate - f64::from(line)).abs() < TOUCH_TOLERANCE_CELLS;
    if line > 0 && is_on_line(from) && is_on_line(to) {
        Some(line)
    } else {
        None
    }
}

/// The row or column that is the mirror image of `index` in `grid_line`. If `grid_line` is `None`,
/// the index is unchanged.
#[inline]
fn mirrored(index: i32, grid_line: Option<i32>) -> i32 {
    grid_line.map_or(index, |line| 2 * line - 1 - index)
}

/// Where a segment crosses the grid lines of one axis. Distances are along the segment, in cells.
struct AxisCrossings {
    /// The distance from the segment's start to the next crossing (`tMax` in the paper).
    next_distance: f64,
    /// The distance between two crossings (`tDelta` in the paper).
    spacing: f64,
    /// What each crossing adds to the cell's index on this axis: +1 or -1.
    index_step: i32,
}

impl AxisCrossings {
    /// `from`, `to` and `start_index` are coordinates on this axis. `length` is the length of the
    /// whole segment.
    fn new(from: f64, to: f64, start_index: i32, length: f64) -> Self {
        let spacing = length / (to - from).abs();
        let offset_in_cell = from - f64::from(start_index);
        let is_increasing = to > from;
        let gap_to_first_line = if is_increasing {
            1.0 - offset_in_cell
        } else {
            offset_in_cell
        };
        Self {
            next_distance: gap_to_first_line * spacing,
            spacing,
            index_step: if is_increasing { 1 } else { -1 },
        }
    }
}
