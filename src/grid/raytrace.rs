//! The cells under a line segment (Amanatides and Woo).

use super::{Cell, GridPoint};

/// A segment that passes this near a corner, or runs this near an edge, touches all the cells
/// there. Rounding then cannot move a free segment into a blocked cell.
const TOUCH: f64 = 1e-7;

/// Calls `visit` on each cell that the segment touches, in order, with the length inside it.
/// Stops and returns false as soon as `visit` does.
#[inline]
pub(crate) fn walk(
    from: GridPoint,
    to: GridPoint,
    mut visit: impl FnMut(Cell, f64) -> bool,
) -> bool {
    let (edge_x, edge_y) = (edge_under(from.x, to.x), edge_under(from.y, to.y));
    if edge_x.or(edge_y).is_none() || Cell::containing(from) == Cell::containing(to) {
        return cross(from, to, visit);
    }
    let opposite = |edge: Option<i32>, index: i32| edge.map_or(index, |edge| 2 * edge - 1 - index);
    cross(from, to, |cell, length| {
        visit(cell, length)
            && visit(
                Cell::new(opposite(edge_x, cell.x), opposite(edge_y, cell.y)),
                0.0,
            )
    })
}

#[inline]
fn cross(from: GridPoint, to: GridPoint, mut visit: impl FnMut(Cell, f64) -> bool) -> bool {
    let (mut cell, last) = (Cell::containing(from), Cell::containing(to));
    let length = (to - from).norm();
    let mut x = Crossings::new(from.x, to.x, cell.x, length);
    let mut y = Crossings::new(from.y, to.y, cell.y, length);
    let mut walked = 0.0;
    while cell != last {
        let next_x = if cell.x == last.x {
            f64::INFINITY
        } else {
            x.next
        };
        let next_y = if cell.y == last.y {
            f64::INFINITY
        } else {
            y.next
        };
        let leaves_at = if next_x < next_y { next_x } else { next_y };
        if !visit(cell, leaves_at - walked) {
            return false;
        }
        walked = leaves_at;
        let (cross_x, cross_y) = (next_x <= leaves_at + TOUCH, next_y <= leaves_at + TOUCH);
        if cross_x
            && cross_y
            && !(visit(cell.shifted(x.step, 0), 0.0) && visit(cell.shifted(0, y.step), 0.0))
        {
            return false;
        }
        if cross_x {
            cell.x += x.step;
            x.next += x.spacing;
        }
        if cross_y {
            cell.y += y.step;
            y.next += y.spacing;
        }
    }
    visit(last, length - walked)
}

/// The grid line of one axis that both ends lie on. The map's own first edge has one side only.
fn edge_under(from: f64, to: f64) -> Option<i32> {
    let line = (from + 0.5) as i32;
    (line > 0 && (from - f64::from(line)).abs() < TOUCH && (to - f64::from(line)).abs() < TOUCH)
        .then_some(line)
}

/// How far along the segment it crosses the grid lines of one axis.
struct Crossings {
    next: f64,
    spacing: f64,
    step: i32,
}

impl Crossings {
    fn new(from: f64, to: f64, cell: i32, length: f64) -> Self {
        let spacing = length / (to - from).abs();
        let inside = from - f64::from(cell);
        let (step, gap) = if to > from {
            (1, 1.0 - inside)
        } else {
            (-1, inside)
        };
        Self {
            next: gap * spacing,
            spacing,
            step,
        }
    }
}
