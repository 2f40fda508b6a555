//! Crosses clear space in one move.
//!
//! Why it is exact: when a straight step enters a cell whose 3 × 3 block has zero cost and one
//! one-way rule, pruning leaves only the next step in the same direction. Taking that step at once is the same as
//! expanding the cell, so the cell need not be stored or queued.

use crate::costmap::ClearSpace;
use crate::costmap::model::Direction;
use crate::grid::Cell;

/// How many more free steps a move takes once it has entered `cell`. It never passes the goal.
#[inline]
pub(super) fn extra_steps(clear: &ClearSpace, cell: Cell, direction: Direction, goal: Cell) -> u32 {
    if direction % 2 == 1 {
        return 0;
    }
    let (axis, forward) = (direction / 2 % 2, direction < 4);
    let run = clear.run(cell, axis, forward);
    let (dx, dy) = (goal.x - cell.x, goal.y - cell.y);
    let (along, across) = if axis == 0 { (dx, dy) } else { (dy, dx) };
    // A goal that lies behind wraps to a distance that no run reaches.
    let to_goal = if forward { along } else { -along } as u32;
    if across == 0 { run.min(to_goal) } else { run }
}
