//! The obstacle heuristic: the cost to go for the footprint's inscribed circle, on a coarse grid.
//! It accounts for obstacles and one-way zones, but not for the robot's heading or steering.
//!
//! The coarse grid consists of square *blocks* of cells. A block is passable if the inscribed
//! circle may fit in any of its cells. So where this heuristic finds no path, the robot has none
//! either.
//!
//! The costs come from Silver's Reverse Resumable A*. That search starts at the *sources*, which
//! are the places that the Hybrid A* tree is trying to reach. It resumes whenever the cost is
//! requested for a block that it has not settled yet.
//!
//! The circle gets through openings that the robot does not. Steps between blocks can be closed
//! when such an opening is found, and the search then starts again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nalgebra::Vector2;
use rustc_hash::FxHashMap;

use super::collision_checker::CollisionChecker;
use super::grid_pose::GridPose;
use super::motion_primitives::TimeDirection;
use super::tree::Endpoint;
use crate::block_astar::{Limits, SearchError, StopReason};
use crate::grid::{Cell, GridPoint, STEPS};

/// The footprint's inscribed radius is about this many blocks long.
const BLOCKS_PER_INSCRIBED_RADIUS: f64 = 1.5;
/// A block's cost per cell is multiplied by this scale, and stored as an integer.
const COST_SCALE: f64 = 16.0;
/// The integer length of a step to a neighbouring block along an axis.
const STRAIGHT_STEP: u32 = 10;
/// The integer length of a step to a diagonal neighbour.
const DIAGONAL_STEP: u32 = 14;
/// The scaled cost per cell of a block that has not been looked at yet.
const NOT_COMPUTED: u16 = 0;
/// The scaled cost per cell of an impassable block. An infinite cost converts to this value.
const IMPASSABLE: u16 = u16::MAX;
/// The cost in cells of a step against a one-way zone at the very end of the zone, where the
/// incentre may be inside the zone while the robot's origin is outside. It exceeds any detour.
const WRONG_WAY_COST: f64 = 4000.0;
/// The search for a place outside a one-way zone goes this many blocks farther than the distance
/// between the incentre and the robot's origin.
const ZONE_EXIT_SLACK_BLOCKS: f64 = 1.5;
/// The direction towards the source is averaged over this many steps between blocks.
const LOOK_AHEAD_STEPS: usize = 4;
/// Timeout and cancellation are checked each time that this many blocks have been settled.
const LIMIT_CHECK_INTERVAL: usize = 4096;

/// The state of a block that the search has not reached.
const UNREACHED: u8 = 0;
/// The bits of a block's state that hold the index in `STEPS` of the step towards the source.
const STEP_INDEX_MASK: u8 = 7;
/// The bit of a block's state that is set when the block has a cost to go.
const REACHED: u8 = 8;
/// The bit of a block's state that is set when the block's cost to go is final.
const SETTLED: u8 = 16;
/// The bit of a block's state that is set when the block's cheapest path ends in the block itself.
const SOURCE: u8 = 32;

/// The heuristic's value at a pose.
pub(super) struct CostToGo {
    /// The cost in cells of reaching the cheapest source, including that source's own cost.
    pub cost: f64,
    /// The unit vector along the coarse path towards the source. It is zero in the source's block.
    pub direction: Vector2<f64>,
}

/// What a tree needs to know about the way to its target.
pub(super) trait Heuristic {
    /// The cost to go from `pose`, whose incentre must be on the map. Returns `None` if the tree
    /// should not grow there.
    fn cost_to_go(&mut self, pose: &GridPose) -> Result<Option<CostToGo>, StopReason>;
}

/// A step from a block to one of its eight neighbours.
#[derive(Clone, Copy)]
pub(super) struct BlockStep {
    pub from: usize,
    /// The index of the step in `STEPS`.
    pub direction: usize,
}

/// The blocks are numbered in row-major order, and include an impassable border that is one block
/// wide. The arrays start as zeros, so they take memory only where the search writes to them.
pub(super) struct ObstacleHeuristic<'a> {
    checker: &'a CollisionChecker<'a>,
    limits: Limits<'a>,
    /// The direction of the tree that uses this heuristic. With `Forward` the robot drives towards
    /// the sources, and with `Backward` it drives away from them.
    tree_direction: TimeDirection,
    /// The side of a block, in cells.
    pub block_side: usize,
    blocks_per_row: usize,
    /// Each block's cost per cell, multiplied by `COST_SCALE`.
    scaled_costs: Vec<u16>,
    /// Each reached block's cost to go, in units of `cost_unit()`.
    costs_to_go: Vec<u32>,
    /// Each block's step index, with the bits `REACHED`, `SETTLED` and `SOURCE`.
    states: Vec<u8>,
    /// The open list. An entry has the priority in its upper 32 bits and the block in its lower 32.
    open: BinaryHeap<Reverse<u64>>,
    /// The column and row of the block towards which the A* search is directed.
    target: Vector2<usize>,
    settled_count: usize,
    /// The block of each source, with the source's own cost in units of `cost_unit()`.
    sources: Vec<(usize, u32)>,
    /// For a block, bit `i` is set if this search may not leave the block by `STEPS[i]`.
    closed_steps: FxHashMap<usize, u8>,
}

impl<'a> ObstacleHeuristic<'a> {
    /// A heuristic for the cost to the cheapest of `sources`. Requests are fastest near `target`.
    pub fn new(
        checker: &'a CollisionChecker<'a>,
        sources: &[Endpoint],
        target: &GridPose,
        tree_direction: TimeDirection,
        limits: Limits<'a>,
    ) -> Self {
        let ideal_side = checker.footprint.inscribed_radius / BLOCKS_PER_INSCRIBED_RADIUS;
        let block_side = ideal_side.round().max(1.0) as usize;
        let geometry = checker.costmap.geometry();
        let blocks_per_row = geometry.width().div_ceil(block_side) + 2;
        let block_count = blocks_per_row * (geometry.height().div_ceil(block_side) + 2);
        let target_point = checker.incentre_at(target).coords;
        let mut heuristic = Self {
            checker,
            limits,
            tree_direction,
            block_side,
            blocks_per_row,
            scaled_costs: vec![NOT_COMPUTED; block_count],
            costs_to_go: vec![0; block_count],
            states: vec![UNREACHED; block_count],
            open: BinaryHeap::new(),
            target: target_point.map(|cells| cells as usize / block_side + 1),
            settled_count: 0,
            sources: Vec::new(),
            closed_steps: FxHashMap::default(),
        };
        for source in sources {
            let block = heuristic.block_of(&source.pose);
            let cost = (source.cost / heuristic.cost_unit()) as u32;
            heuristic.sources.push((block, cost));
        }
        heuristic.open_sources();
        heuristic
    }

    fn open_sources(&mut self) {
        for index in 0..self.sources.len() {
            let (block, cost) = self.sources[index];
            let column = block % self.blocks_per_row;
            let row = block / self.blocks_per_row;
            self.relax(block, column, row, cost, SOURCE);
        }
    }

    /// Forbids this search, which spreads from the sources, to take `steps`. All costs to go are
    /// computed again when they are next requested.
    pub fn close_steps(&mut self, steps: impl Iterator<Item = BlockStep>) {
        for step in steps {
            *self.closed_steps.entry(step.from).or_default() |= 1 << step.direction;
        }
        self.states = vec![UNREACHED; self.states.len()];
        self.open.clear();
        self.open_sources();
    }

    /// Checks that the inscribed circle can get from the start to the goal. The error says which of
    /// the two is enclosed, or why the search was stopped.
    ///
    /// The two searches take turns until they meet, or until one runs out of blocks. So the work is
    /// bounded by the smaller of the two regions.
    pub fn check_connected(to_goal: &mut Self, to_start: &mut Self) -> Result<(), SearchError> {
        loop {
            let block = to_goal.settle_next()?.ok_or(SearchError::GoalEnclosed)?;
            if to_start.states[block] != UNREACHED {
                return Ok(());
            }
            let block = to_start.settle_next()?.ok_or(SearchError::StartEnclosed)?;
            if to_goal.states[block] != UNREACHED {
                return Ok(());
            }
        }
    }

    /// The cost to go from the centre of `block`, in units that only serve to compare blocks.
    /// Returns `None` if no source can be reached from there.
    #[inline]
    pub fn block_cost_to_go(&mut self, block: usize) -> Result<Option<u32>, StopReason> {
        while self.states[block] & SETTLED == 0 {
            if self.scaled_cost(block) == IMPASSABLE || self.settle_next()?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(self.costs_to_go[block]))
    }

    /// The next block on the way from a settled block to its source. `None` at the source.
    pub fn next_block(&self, block: usize) -> Option<usize> {
        let state = self.states[block];
        let step = BlockStep {
            from: block,
            direction: usize::from(state & STEP_INDEX_MASK),
        };
        (state & SOURCE == 0).then(|| self.end_of(step))
    }

    /// The block that `step` leads to.
    pub fn end_of(&self, step: BlockStep) -> usize {
        let (dx, dy) = STEPS[step.direction];
        self.neighbour(step.from, dx, dy)
    }

    /// The block that holds the incentre of `pose`, which must be on the map.
    pub fn block_of(&self, pose: &GridPose) -> usize {
        self.block_at(self.checker.incentre_at(pose))
    }

    pub fn block_centre(&self, block: usize) -> GridPoint {
        let column = (block % self.blocks_per_row) as f64;
        let row = (block / self.blocks_per_row) as f64;
        GridPoint::new(column - 0.5, row - 0.5) * self.block_side as f64
    }

    /// About the greatest distance in cells from a cell of `block` to the nearest obstacle.
    pub fn block_clearance(&self, block: usize) -> f64 {
        let point = self.representative_point(block);
        self.checker.distance_field.distance(point)
    }

    /// The heuristic's value at `incentre`, which lies in the settled `block`.
    #[inline]
    fn interpolate(&self, block: usize, incentre: GridPoint) -> CostToGo {
        let direction = self.direction_to_source(block);

        // The stored cost is for the block's centre. A point farther along the path costs less.
        let side = self.block_side as f64;
        let offset_from_centre = incentre
            .coords
            .map(|cells| cells - f64::from((cells / side) as i32) * side - side / 2.0);
        let progress = offset_from_centre.dot(&direction);
        let saving = progress * f64::from(self.scaled_costs[block]) / COST_SCALE;
        let cost_from_centre = f64::from(self.costs_to_go[block]) * self.cost_unit();
        CostToGo {
            cost: (cost_from_centre - saving).max(0.0),
            direction,
        }
    }

    /// The value of `CostToGo::direction` for a settled block.
    #[inline]
    fn direction_to_source(&self, mut block: usize) -> Vector2<f64> {
        let mut offset: Vector2<i32> = Vector2::zeros();
        for _ in 0..LOOK_AHEAD_STEPS {
            let state = self.states[block];
            if state & SOURCE != 0 {
                break;
            }
            let (dx, dy) = STEPS[usize::from(state & STEP_INDEX_MASK)];
            block = self.neighbour(block, dx, dy);
            offset += Vector2::new(dx, dy);
        }
        offset.cast::<f64>().try_normalize(0.0).unwrap_or_default()
    }

    /// The cost in cells that one unit of `costs_to_go` stands for.
    fn cost_unit(&self) -> f64 {
        self.block_side as f64 / COST_SCALE / f64::from(STRAIGHT_STEP)
    }

    fn block_at(&self, point: GridPoint) -> usize {
        let index_of = |cells: f64| (cells as u32 / self.block_side as u32) as usize + 1;
        index_of(point.y) * self.blocks_per_row + index_of(point.x)
    }

    fn neighbour(&self, block: usize, dx: i32, dy: i32) -> usize {
        block.wrapping_add_signed(dy as isize * self.blocks_per_row as isize + dx as isize)
    }

    /// Settles and expands one block, and returns it. Returns `None` if the open list is empty.
    fn settle_next(&mut self) -> Result<Option<usize>, StopReason> {
        while let Some(Reverse(entry)) = self.open.pop() {
            let block = entry as u32 as usize;
            if self.states[block] & SETTLED != 0 {
                continue;
            }
            self.states[block] |= SETTLED;
            self.settled_count += 1;
            if self.settled_count.is_multiple_of(LIMIT_CHECK_INTERVAL) {
                self.limits.check()?;
            }
            self.relax_neighbours(block);
            return Ok(Some(block));
        }
        Ok(None)
    }

    #[inline]
    fn relax_neighbours(&mut self, block: usize) {
        let column = (block as u32 % self.blocks_per_row as u32) as i32;
        let row = (block as u32 / self.blocks_per_row as u32) as i32;
        let own_cost = self.scaled_cost(block);
        let neighbour_costs = STEPS.map(|(dx, dy)| self.scaled_cost(self.neighbour(block, dx, dy)));
        // `STEPS` goes round anticlockwise, so its odd indices are the diagonals.
        let is_passable = |index: usize| neighbour_costs[index % 8] != IMPASSABLE;
        let closed_steps = self.closed_steps.get(&block).copied().unwrap_or(0);
        for (index, (dx, dy)) in STEPS.into_iter().enumerate() {
            if !is_passable(index) || closed_steps & (1 << index) != 0 {
                continue;
            }
            // A diagonal step may not pass between two impassable blocks.
            let is_diagonal = index % 2 == 1;
            if is_diagonal && !is_passable(index + 1) && !is_passable(index + 7) {
                continue;
            }
            let Some(one_way_cost) = self.one_way_cost(column, row, dx, dy) else {
                continue;
            };
            let length = if is_diagonal {
                DIAGONAL_STEP
            } else {
                STRAIGHT_STEP
            };
            let step_cost = (u32::from(own_cost) + u32::from(neighbour_costs[index])) * length / 2;
            let opposite_index = (index as u8 + 4) % 8;
            self.relax(
                self.neighbour(block, dx, dy),
                (column + dx) as usize,
                (row + dy) as usize,
                self.costs_to_go[block].saturating_add(step_cost + one_way_cost),
                opposite_index,
            );
        }
    }

    /// Puts `block`, which is at `column` and `row`, on the open list if `cost` is its lowest cost
    /// to go so far. `step_to_source` is an index in `STEPS`, or the bit `SOURCE`.
    #[inline]
    fn relax(&mut self, block: usize, column: usize, row: usize, cost: u32, step_to_source: u8) {
        if self.states[block] == UNREACHED || cost < self.costs_to_go[block] {
            self.costs_to_go[block] = cost;
            self.states[block] = REACHED | step_to_source;
            let dx = column.abs_diff(self.target.x) as u32;
            let dy = row.abs_diff(self.target.y) as u32;
            let octile_distance =
                STRAIGHT_STEP * dx.max(dy) + (DIAGONAL_STEP - STRAIGHT_STEP) * dx.min(dy);
            let priority = cost.saturating_add(octile_distance * COST_SCALE as u32);
            self.open
                .push(Reverse(u64::from(priority) << 32 | block as u64));
        }
    }

    /// The cost that one-way zones add to the search's step from the block at `column` and `row` to
    /// its neighbour at (dx, dy). Returns `None` if a zone forbids the step.
    #[inline]
    fn one_way_cost(&self, column: i32, row: i32, dx: i32, dy: i32) -> Option<u32> {
        let costmap = self.checker.costmap;
        let Some(one_way) = costmap.one_way() else {
            return Some(0);
        };
        let geometry = costmap.geometry();
        let side = self.block_side as f64;
        let centre = Cell::new(column - 1, row - 1).centre() * side;
        let step = Vector2::new(dx, dy).cast::<f64>();
        // This search runs in the opposite direction to the tree that it guides.
        let travel_direction = self.tree_direction.opposite().sign() * step.normalize();
        let is_forbidden_at = |point: GridPoint| {
            geometry.covers(point)
                && one_way
                    .forbidding_zone(Cell::containing(point), travel_direction)
                    .is_some()
        };
        if !(0..self.block_side).any(|cells| is_forbidden_at(centre + step * cells as f64)) {
            return Some(0);
        }

        // The zones apply to the robot's origin, but the blocks stand for the incentre. The origin
        // may be outside the zone, ahead or behind, but only where it has enough clearance.
        let origin_radius = costmap.robot_shape().inscribed_radius() / geometry.resolution();
        let needed_clearance = (origin_radius - side / 2.0).max(0.0);
        let max_offset = self.checker.footprint.incentre.norm() + ZONE_EXIT_SLACK_BLOCKS * side;
        let can_leave_zone = |direction: Vector2<f64>| {
            (0..=max_offset.ceil() as u32)
                .map(|cells| centre + direction * f64::from(cells))
                .take_while(|&point| self.checker.distance_field.distance(point) > needed_clearance)
                .any(|point| !is_forbidden_at(point))
        };
        if can_leave_zone(travel_direction) || can_leave_zone(-travel_direction) {
            Some((WRONG_WAY_COST / self.cost_unit()) as u32)
        } else {
            None
        }
    }

    /// The block's entry in `scaled_costs`, which is computed on first use.
    #[inline]
    fn scaled_cost(&mut self, block: usize) -> u16 {
        if self.scaled_costs[block] == NOT_COMPUTED {
            let point = self.representative_point(block);
            let cost_per_cell = self.checker.inscribed_circle_cost(point);
            self.scaled_costs[block] = (cost_per_cell * COST_SCALE) as u16;
        }
        self.scaled_costs[block]
    }

    /// The point whose cost per cell is used for the whole block. This is the centre of the block's
    /// cell with the greatest clearance. Where the inscribed circle clearly fits in all of the
    /// block's cells, or clearly in none, the block's centre is used to save time.
    fn representative_point(&self, block: usize) -> GridPoint {
        let field = &self.checker.distance_field;
        let side = self.block_side as f64;
        let centre = self.block_centre(block);
        let corner = centre - Vector2::repeat(side / 2.0);

        let centre_clearance = field.distance(centre);
        let spare_clearance = centre_clearance - self.checker.footprint.inscribed_radius;
        let fits_everywhere = spare_clearance > side + 0.5;
        // At the distance field's maximum, the true clearance may be any larger value.
        let fits_nowhere =
            -spare_clearance > side + 0.5 && centre_clearance < field.max_distance as f64;
        if self.checker.costmap.geometry().covers(centre) && (fits_everywhere || fits_nowhere) {
            return centre;
        }

        let mut best_point = centre;
        let mut best_clearance = f64::NEG_INFINITY;
        for y in 0..self.block_side {
            for x in 0..self.block_side {
                let point = corner + Vector2::new(x as f64 + 0.5, y as f64 + 0.5);
                let clearance = field.distance(point);
                if clearance > best_clearance {
                    best_point = point;
                    best_clearance = clearance;
                }
            }
        }
        best_point
    }
}

impl Heuristic for ObstacleHeuristic<'_> {
    /// Returns `None` if no source can be reached from `pose`.
    fn cost_to_go(&mut self, pose: &GridPose) -> Result<Option<CostToGo>, StopReason> {
        let incentre = self.checker.incentre_at(pose);
        let block = self.block_at(incentre);
        let is_connected = self.block_cost_to_go(block)?.is_some();
        Ok(is_connected.then(|| self.interpolate(block, incentre)))
    }
}
