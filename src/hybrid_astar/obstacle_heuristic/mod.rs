//! The obstacle heuristic: the cost to go for the footprint's inscribed circle, on a coarse grid.
//! It accounts for obstacles and one-way zones, but not for the robot's heading or steering.
//!
//! The costs come from Silver's Reverse Resumable A*. That search starts at the *sources*, which
//! are the places that the Hybrid A* tree is trying to reach. It resumes whenever the cost is
//! requested for a block that it has not settled yet.
//!
//! The circle gets through openings that the robot does not. Steps between blocks can be closed
//! when such an opening is found, and the search then starts again.

mod block_costs;
mod block_grid;

use nalgebra::Vector2;
use rustc_hash::FxHashMap;

pub(super) use self::block_grid::{BlockGrid, BlockStep};
use self::block_grid::{COST_SCALE, DIAGONAL_STEP, IMPASSABLE, STRAIGHT_STEP};
use super::grid_pose::GridPose;
use super::motion_primitives::TimeDirection;
use super::tree::Endpoint;
use crate::block_astar::{BucketQueue, Limits, SearchError, StopReason};
use crate::grid::{GridPoint, STEPS};

/// The direction towards the source is averaged over this many steps between blocks.
const LOOK_AHEAD_STEPS: usize = 4;
/// A block's key in the open list is its priority shifted left by this many bits. One bucket of the
/// list then spans a 40th of a step through free space, so the costs to go are very nearly exact.
const KEY_SHIFT: u32 = 8;
/// Timeout and cancellation are checked each time that this many blocks have been settled.
const LIMIT_CHECK_INTERVAL: usize = 4096;

/// The length of each of `STEPS`. They go round anticlockwise, so every second one is a diagonal.
const STEP_LENGTHS: [u32; 8] = [
    STRAIGHT_STEP,
    DIAGONAL_STEP,
    STRAIGHT_STEP,
    DIAGONAL_STEP,
    STRAIGHT_STEP,
    DIAGONAL_STEP,
    STRAIGHT_STEP,
    DIAGONAL_STEP,
];
/// Bit `i` is set if `STEPS[i]` runs along an axis.
const STRAIGHT_STEPS_MASK: u8 = 0b0101_0101;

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

/// The arrays are indexed by block. They start as zeros, so they take memory only where the search
/// writes to them.
pub(super) struct ObstacleHeuristic<'a> {
    pub grid: &'a BlockGrid<'a>,
    pub limits: Limits<'a>,
    /// The direction of the tree that uses this heuristic. With `Forward` the robot drives towards
    /// the sources, and with `Backward` it drives away from them.
    tree_direction: TimeDirection,
    /// Each reached block's cost to go, in units of `cost_unit()`.
    costs_to_go: Vec<u32>,
    /// Each block's step index, with the bits `REACHED`, `SETTLED` and `SOURCE`.
    states: Vec<u8>,
    open: BucketQueue,
    /// The column and row of the block towards which the A* search is directed.
    target: Vector2<i32>,
    settled_count: usize,
    /// The block of each source, with the source's own cost in units of `cost_unit()`.
    sources: Vec<(usize, u32)>,
    /// For a block, bit `i` is set if this search may not leave the block by `STEPS[i]`.
    closed_steps: FxHashMap<usize, u8>,
}

impl<'a> ObstacleHeuristic<'a> {
    /// A heuristic for the cost to the cheapest of `sources`. Requests are fastest near `target`.
    pub fn new(
        grid: &'a BlockGrid<'a>,
        sources: &[Endpoint],
        target: &GridPose,
        tree_direction: TimeDirection,
        limits: Limits<'a>,
    ) -> Self {
        let block_and_cost = |source: &Endpoint| {
            let cost = (source.cost / grid.cost_unit()) as u32;
            (grid.block_of(&source.pose), cost)
        };
        let mut heuristic = Self {
            grid,
            limits,
            tree_direction,
            costs_to_go: vec![0; grid.block_count],
            states: vec![UNREACHED; grid.block_count],
            open: BucketQueue::default(),
            target: grid.position(grid.block_of(target)),
            settled_count: 0,
            sources: sources.iter().map(block_and_cost).collect(),
            closed_steps: FxHashMap::default(),
        };
        heuristic.push_sources();
        heuristic
    }

    fn push_sources(&mut self) {
        for index in 0..self.sources.len() {
            let (block, cost) = self.sources[index];
            if self.would_improve(block, cost) {
                self.reach(block, self.grid.position(block), cost, SOURCE);
            }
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
        self.push_sources();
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
            if self.grid.scaled_cost(block) == IMPASSABLE || self.settle_next()?.is_none() {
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
        (state & SOURCE == 0).then(|| self.grid.end_of(step))
    }

    /// The heuristic's value at `incentre`, which lies in the settled `block`.
    #[inline]
    fn interpolate(&self, block: usize, incentre: GridPoint) -> CostToGo {
        let direction = self.direction_to_source(block);

        // The stored cost is for the block's centre. A point farther along the path costs less.
        let progress = (incentre - self.grid.centre(block)).dot(&direction);
        let saving = progress * f64::from(self.grid.scaled_cost(block)) / COST_SCALE;
        let cost_from_centre = f64::from(self.costs_to_go[block]) * self.grid.cost_unit();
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
            let direction = usize::from(state & STEP_INDEX_MASK);
            block = self.grid.end_of(BlockStep {
                from: block,
                direction,
            });
            let (dx, dy) = STEPS[direction];
            offset += Vector2::new(dx, dy);
        }
        offset.cast::<f64>().try_normalize(0.0).unwrap_or_default()
    }

    /// Settles and expands one block, and returns it. Returns `None` if the open list is empty.
    fn settle_next(&mut self) -> Result<Option<usize>, StopReason> {
        while let Some(block) = self.open.pop() {
            if self.states[block] & SETTLED != 0 {
                continue;
            }
            // The open list returns a block too early if its key is far beyond all the others.
            let position = self.grid.position(block);
            let key = self.key(block, position);
            if !self.open.is_due(key) {
                self.open.push(key, block);
                continue;
            }
            self.states[block] |= SETTLED;
            self.settled_count += 1;
            if self.settled_count.is_multiple_of(LIMIT_CHECK_INTERVAL) {
                self.limits.check()?;
            }
            self.relax_neighbours(block, position);
            return Ok(Some(block));
        }
        Ok(None)
    }

    #[inline]
    fn relax_neighbours(&mut self, block: usize, position: Vector2<i32>) {
        let grid = self.grid;
        let own_cost = u32::from(grid.scaled_cost(block));
        let cost_to_go = self.costs_to_go[block];
        let has_one_way_zones = grid.checker.costmap.one_way().is_some();
        let step_towards = |direction: usize| BlockStep {
            from: block,
            direction,
        };

        // Which neighbours can be improved is hard for the processor to predict. So all eight are
        // first tested without a branch. Bit `i` of each mask is for `STEPS[i]`.
        let mut costs = [0; STEPS.len()];
        let mut passable: u8 = 0;
        let mut improved: u8 = 0;
        for (direction, cost) in costs.iter_mut().enumerate() {
            let neighbour = grid.end_of(step_towards(direction));
            let neighbour_cost = grid.scaled_cost(neighbour);
            let step_cost = (own_cost + u32::from(neighbour_cost)) * STEP_LENGTHS[direction] / 2;
            *cost = cost_to_go.saturating_add(step_cost);
            passable |= u8::from(neighbour_cost != IMPASSABLE) << direction;
            improved |= u8::from(self.would_improve(neighbour, *cost)) << direction;
        }
        // A diagonal step may not pass between two impassable blocks.
        let has_room = STRAIGHT_STEPS_MASK | passable.rotate_left(1) | passable.rotate_right(1);
        let closed = self.closed_steps.get(&block).copied().unwrap_or(0);

        let mut remaining = improved & passable & has_room & !closed;
        while remaining != 0 {
            let direction = remaining.trailing_zeros() as usize;
            remaining &= remaining - 1;
            let step = step_towards(direction);
            let neighbour = grid.end_of(step);
            let mut cost = costs[direction];
            if has_one_way_zones {
                let Some(one_way_cost) = grid.one_way_cost(step, self.tree_direction) else {
                    continue;
                };
                cost = cost.saturating_add(one_way_cost);
                if !self.would_improve(neighbour, cost) {
                    continue;
                }
            }
            let (dx, dy) = STEPS[direction];
            let opposite_direction = (direction as u8 + 4) % 8;
            self.reach(
                neighbour,
                position + Vector2::new(dx, dy),
                cost,
                opposite_direction,
            );
        }
    }

    /// Whether `cost` is the lowest cost to go so far for a block that is not settled.
    #[inline]
    #[expect(
        clippy::needless_bitwise_bool,
        reason = "branches here are mispredicted often"
    )]
    fn would_improve(&self, block: usize, cost: u32) -> bool {
        let state = self.states[block];
        let is_cheaper = cost < self.costs_to_go[block];
        (state == UNREACHED) | (is_cheaper & (state & SETTLED == 0))
    }

    /// Gives `block`, whose column and row are `position`, a new cost to go, and puts it on the
    /// open list. `step_to_source` is an index in `STEPS`, or the bit `SOURCE`.
    #[inline]
    fn reach(&mut self, block: usize, position: Vector2<i32>, cost: u32, step_to_source: u8) {
        self.costs_to_go[block] = cost;
        self.states[block] = REACHED | step_to_source;
        self.open.push(self.key(block, position), block);
    }

    /// The key in the open list of a reached block, whose column and row are `position`.
    #[inline]
    fn key(&self, block: usize, position: Vector2<i32>) -> u64 {
        let dx = position.x.abs_diff(self.target.x);
        let dy = position.y.abs_diff(self.target.y);
        let octile_distance =
            STRAIGHT_STEP * dx.max(dy) + (DIAGONAL_STEP - STRAIGHT_STEP) * dx.min(dy);
        let priority = self.costs_to_go[block].saturating_add(octile_distance * COST_SCALE as u32);
        u64::from(priority) << KEY_SHIFT
    }
}

impl Heuristic for ObstacleHeuristic<'_> {
    /// Returns `None` if no source can be reached from `pose`.
    fn cost_to_go(&mut self, pose: &GridPose) -> Result<Option<CostToGo>, StopReason> {
        let incentre = self.grid.checker.incentre_at(pose);
        let block = self.grid.block_at(incentre);
        let is_connected = self.block_cost_to_go(block)?.is_some();
        Ok(is_connected.then(|| self.interpolate(block, incentre)))
    }
}
