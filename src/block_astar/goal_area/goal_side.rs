//! Tells which cells are on the goal's side of the map's walls.
//!
//! A cell is on the goal's side if the straight line to it from the goal's cell crosses no wall.
//! Sensor marks and keepout zones are not walls.
//!
//! To follow every line would be slow for a large tolerance. So one pass over each quadrant first
//! finds the cells that a staircase of steps away from the goal can reach without crossing a wall.
//! That rules out all that lies behind a closed wall. The line, which also rules out what lies beside
//! a slit in the wall, is followed only to the cells near the goal.

use crate::costmap::{Costmap, INSCRIBED, LETHAL, Obstacle};
use crate::grid::{Cell, Rect, walk};

const MAX_LINE_LENGTH_CELLS: i64 = 64;

pub(super) struct GoalSide<'a> {
    costmap: &'a Costmap,
    goal: Cell,
    window: Rect,
    /// For each cell of the window, row by row, whether a staircase from the goal reaches it.
    has_staircase: Vec<bool>,
}

impl<'a> GoalSide<'a> {
    /// `window` must lie on the map and contain `goal`. If the goal is in a wall, no cell is on
    /// its side.
    pub fn within(costmap: &'a Costmap, goal: Cell, window: Rect) -> Self {
        let mut side = Self {
            costmap,
            goal,
            window,
            has_staircase: vec![false; window.len()],
        };
        let outwards = |from: i32, first: usize, end: usize| {
            (from..end as i32).chain((first as i32..from).rev())
        };
        for y in outwards(goal.y, window.y0, window.y1) {
            for x in outwards(goal.x, window.x0, window.x1) {
                let cell = Cell::new(x, y);
                let previous_cells = [
                    cell.shifted((goal.x - x).signum(), 0),
                    cell.shifted(0, (goal.y - y).signum()),
                ];
                let has_staircase = |&previous: &Cell| side.has_staircase[side.index_of(previous)];
                let is_reached = cell == goal || previous_cells.iter().any(has_staircase);
                let index = side.index_of(cell);
                side.has_staircase[index] = is_reached && !is_wall(costmap, cell);
            }
        }
        side
    }

    /// `cell` must lie in the window.
    pub fn contains(&self, cell: Cell) -> bool {
        let is_far = cell.squared_distance(self.goal) > MAX_LINE_LENGTH_CELLS.pow(2);
        let is_open = |crossed: Cell, length: f64| length == 0.0 || !is_wall(self.costmap, crossed);
        self.has_staircase[self.index_of(cell)]
            && (is_far || walk(self.goal.centre(), cell.centre(), is_open))
    }

    /// Whether the walls leave room for the robot's inscribed circle anywhere on the goal's side.
    pub fn has_room_for_robot(&self) -> bool {
        let costmap = self.costmap;
        let radius_cells = costmap.robot_radius() / costmap.geometry().resolution();
        let is_clear_of_walls = |cell: Cell| {
            let touches = |other: Cell| other.squared_distance(cell) as f64 <= radius_cells.powi(2);
            let nearby = Rect::around(cell, radius_cells as usize, costmap.geometry().bounds());
            !nearby
                .cells()
                .any(|other| touches(other) && is_wall(costmap, other))
        };
        let cells = || self.window.cells().filter(|&cell| self.contains(cell));
        // A cell that is blocked may be so only because of a mark or a zone, but that takes longer
        // to find out.
        cells().any(|cell| !matches!(costmap.cost(cell), INSCRIBED | LETHAL))
            || cells().any(is_clear_of_walls)
    }

    fn index_of(&self, cell: Cell) -> usize {
        (cell.y as usize - self.window.y0) * self.window.width() + cell.x as usize - self.window.x0
    }
}

fn is_wall(costmap: &Costmap, cell: Cell) -> bool {
    match costmap.obstacle_at(cell, true) {
        Some(Obstacle::Map) => true,
        Some(Obstacle::Mark) => costmap.static_maps().marks_may_be_walls,
        _ => false,
    }
}
