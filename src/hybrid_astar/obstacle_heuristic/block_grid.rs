//! The coarse grid of the obstacle heuristic, which consists of square *blocks* of cells.
//!
//! A block is passable if the footprint's inscribed circle may fit in any of its cells. So where
//! this grid has no path, the robot has none either.

use std::sync::Arc;

use nalgebra::Vector2;

use super::block_costs::BlockCosts;
use crate::grid::{Cell, GridPoint, Rect, STEPS};
use crate::hybrid_astar::collision_checker::CollisionChecker;
use crate::hybrid_astar::grid_pose::GridPose;
use crate::hybrid_astar::motion_primitives::TimeDirection;

/// The footprint's inscribed radius is about this many blocks long. With larger blocks, two
/// passable blocks could be neighbours across a thin wall.
const BLOCKS_PER_INSCRIBED_RADIUS: f64 = 1.2;
/// A block's cost per cell is multiplied by this scale, and stored as an integer.
pub(super) const COST_SCALE: f64 = 16.0;
/// The integer length of a step to a neighbouring block along an axis.
pub(super) const STRAIGHT_STEP: u32 = 10;
/// The integer length of a step to a diagonal neighbour.
pub(super) const DIAGONAL_STEP: u32 = 14;
/// The scaled cost per cell of an impassable block. An infinite cost converts to this value.
pub(super) const IMPASSABLE: u16 = u16::MAX;
/// The cost in cells of a step against a one-way zone at the very end of the zone, where the
/// incentre may be inside the zone while the robot's origin is outside. It exceeds any detour.
const WRONG_WAY_COST: f64 = 4000.0;
/// The search for a place outside a one-way zone goes this many blocks farther than the distance
/// between the incentre and the robot's origin.
const ZONE_EXIT_SLACK_BLOCKS: f64 = 1.5;

/// A step from a block to one of its eight neighbours.
#[derive(Clone, Copy)]
pub(in crate::hybrid_astar) struct BlockStep {
    pub from: usize,
    /// The index of the step in `STEPS`.
    pub direction: usize,
}

/// The blocks are numbered in row-major order, and include an impassable border that is one block
/// wide. The heuristics of both trees share one grid.
pub(in crate::hybrid_astar) struct BlockGrid<'a> {
    pub checker: &'a CollisionChecker<'a>,
    /// The side of a block, in cells.
    pub side: usize,
    pub block_count: usize,
    blocks_per_row: usize,
    /// For each of `STEPS`, the difference between the numbers of the blocks at its two ends.
    step_offsets: [isize; 8],
    /// Each block's cost per cell, multiplied by `COST_SCALE`. It is computed on first use.
    scaled_costs: Arc<BlockCosts>,
}

impl<'a> BlockGrid<'a> {
    pub fn new(checker: &'a CollisionChecker<'a>) -> Self {
        let ideal_side = checker.footprint.inscribed_radius / BLOCKS_PER_INSCRIBED_RADIUS;
        let side = ideal_side.round().max(1.0) as usize;
        let scaled_costs = BlockCosts::shared(checker, side);
        let blocks_per_row = scaled_costs.blocks_per_row;
        Self {
            checker,
            side,
            block_count: scaled_costs.block_count(),
            blocks_per_row,
            step_offsets: STEPS.map(|(dx, dy)| dy as isize * blocks_per_row as isize + dx as isize),
            scaled_costs,
        }
    }

    /// The cost in cells that one unit of the heuristic's integer costs stands for.
    pub fn cost_unit(&self) -> f64 {
        self.side as f64 / COST_SCALE / f64::from(STRAIGHT_STEP)
    }

    /// The block that holds the incentre of `pose`, which must be on the map.
    pub fn block_of(&self, pose: &GridPose) -> usize {
        self.block_at(self.checker.incentre_at(pose))
    }

    pub fn block_at(&self, point: GridPoint) -> usize {
        let index_of = |cells: f64| (cells as u32 / self.side as u32) as usize + 1;
        index_of(point.y) * self.blocks_per_row + index_of(point.x)
    }

    /// The block that `step` leads to.
    #[inline]
    pub fn end_of(&self, step: BlockStep) -> usize {
        step.from
            .wrapping_add_signed(self.step_offsets[step.direction])
    }

    /// The column and the row of `block`. The first block inside the border is at (0, 0).
    #[inline]
    pub fn position(&self, block: usize) -> Vector2<i32> {
        let column = block as u32 % self.blocks_per_row as u32;
        let row = block as u32 / self.blocks_per_row as u32;
        Vector2::new(column as i32 - 1, row as i32 - 1)
    }

    #[inline]
    pub fn centre(&self, block: usize) -> GridPoint {
        let position = self.position(block);
        Cell::new(position.x, position.y).centre() * self.side as f64
    }

    /// About the greatest distance in cells from a cell of `block` to the nearest obstacle.
    pub fn clearance(&self, block: usize) -> f64 {
        let point = self.representative_point(block);
        self.checker.distance_field.distance(point)
    }

    /// The block's cost per cell, multiplied by `COST_SCALE`, or `IMPASSABLE`.
    #[inline]
    pub fn scaled_cost(&self, block: usize) -> u16 {
        self.scaled_costs
            .get(block)
            .unwrap_or_else(|| self.compute_scaled_cost(block))
    }

    #[inline(never)]
    fn compute_scaled_cost(&self, block: usize) -> u16 {
        let point = self.representative_point(block);
        let scaled_cost = (self.checker.inscribed_circle_cost(point) * COST_SCALE) as u16;
        self.scaled_costs.set(block, scaled_cost);
        scaled_cost
    }

    /// The point whose cost per cell is used for the whole block. This is the centre of the block's
    /// cell with the greatest clearance. Where the inscribed circle clearly fits in all of the
    /// block's cells, or clearly in none, the block's centre is used to save time.
    #[inline]
    fn representative_point(&self, block: usize) -> GridPoint {
        let field = &self.checker.distance_field;
        let geometry = self.checker.costmap.geometry();
        let side = self.side as f64;
        let centre = self.centre(block);

        let centre_clearance = field.distance(centre);
        let spare_clearance = centre_clearance - self.checker.footprint.inscribed_radius;
        let fits_everywhere = spare_clearance > side + 0.5;
        // At the distance field's maximum, the true clearance may be any larger value.
        let fits_nowhere =
            -spare_clearance > side + 0.5 && centre_clearance < field.max_distance as f64;
        if geometry.covers(centre) && (fits_everywhere || fits_nowhere) {
            return centre;
        }

        let corner = centre - Vector2::repeat(side / 2.0);
        if !geometry.covers(corner) {
            return centre;
        }
        let x0 = corner.x as usize;
        let y0 = corner.y as usize;
        let cells_on_map = Rect {
            x0,
            y0,
            x1: geometry.width().min(x0 + self.side),
            y1: geometry.height().min(y0 + self.side),
        };
        field.clearest_cell(cells_on_map).centre()
    }

    /// The cost that one-way zones add to a `step` of the heuristic's search, in units of
    /// `cost_unit()`. The search guides a tree with this `tree_direction`. Returns `None` if a zone
    /// forbids the step.
    pub fn one_way_cost(&self, step: BlockStep, tree_direction: TimeDirection) -> Option<u32> {
        let costmap = self.checker.costmap;
        let Some(one_way) = costmap.one_way() else {
            return Some(0);
        };
        let geometry = costmap.geometry();
        let side = self.side as f64;
        let centre = self.centre(step.from);
        let (dx, dy) = STEPS[step.direction];
        let step = Vector2::new(dx, dy).cast::<f64>();
        // The search runs in the opposite direction to the tree that it guides.
        let travel_direction = tree_direction.opposite().sign() * step.normalize();
        let is_forbidden_at = |point: GridPoint| {
            geometry.covers(point)
                && one_way
                    .forbidding_zone(Cell::containing(point), travel_direction)
                    .is_some()
        };
        if !(0..self.side).any(|cells| is_forbidden_at(centre + step * cells as f64)) {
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
}
