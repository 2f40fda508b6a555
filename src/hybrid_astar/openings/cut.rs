//! A line across an opening, which the footprint's incentre must cross to get through.
//!
//! The line is a contour of the obstacle heuristic. Blocks whose cost to go is at most the
//! contour's are on its *far side*, and all others are on its *near side*. A cut is one connected
//! piece of the contour, so it runs from one obstacle to another, whatever their shapes are.

use std::f64::consts::TAU;

use nalgebra::Vector2;
use rustc_hash::FxHashSet;

use crate::block_astar::StopReason;
use crate::grid::{GridPoint, STEPS};
use crate::hybrid_astar::collision_checker::CollisionChecker;
use crate::hybrid_astar::grid_pose::GridPose;
use crate::hybrid_astar::obstacle_heuristic::{BlockStep, ObstacleHeuristic};
use crate::hybrid_astar::tree::Endpoint;

/// The cut is laid at the narrowest place within this many circumscribed radii ahead of the tree.
const LOOK_AHEAD_RADII: f64 = 1.0;
/// The poses lie this many cells beyond the cut, so that rounding leaves them on the far side.
const FAR_SIDE_OFFSET: f64 = 1e-3;
/// The least number of headings at each position on the cut.
const MIN_HEADING_COUNT: usize = 96;

pub(super) struct Cut {
    /// The greatest cost to go of a block on the far side.
    contour: u32,
    /// Every step across the cut, from a block on the far side to a block on the near side.
    pub steps_from_far_side: Vec<BlockStep>,
    /// The poses with their incentre on the cut at which the footprint fits.
    pub poses: Vec<Endpoint>,
}

impl Cut {
    /// The cut across the coarse path from `pose`, whose cost to go must be known.
    ///
    /// The cut's poses are at most `max_spacing` cells apart. Returns `None` if more than
    /// `max_poses` poses would have to be checked, or if `pose` is already at the way's end.
    pub fn ahead_of(
        pose: &GridPose,
        heuristic: &mut ObstacleHeuristic,
        checker: &CollisionChecker,
        max_spacing: f64,
        max_poses: usize,
    ) -> Result<Option<Self>, StopReason> {
        let Some(first_block) = narrowest_block_ahead(pose, heuristic, checker) else {
            return Ok(None);
        };
        let Some(contour) = heuristic.block_cost_to_go(first_block)? else {
            return Ok(None);
        };
        let mut cut = Self {
            contour,
            steps_from_far_side: Vec::new(),
            poses: Vec::new(),
        };
        let sampling = Sampling::new(checker, heuristic.grid.side, max_spacing);
        let max_block_edges = max_poses / (sampling.positions_per_side * sampling.headings.len());
        if !cut.follow_contour(first_block, heuristic, max_block_edges)? {
            return Ok(None);
        }
        for &step in cut
            .steps_from_far_side
            .iter()
            .filter(|step| crosses_side(step))
        {
            for incentre in sampling.positions(step, heuristic) {
                cut.poses.extend(sampling.poses_that_fit(incentre, checker));
            }
        }
        Ok(Some(cut))
    }

    /// Whether a block with this cost to go is on the far side.
    pub fn is_on_far_side(&self, block_cost_to_go: u32) -> bool {
        block_cost_to_go <= self.contour
    }

    /// Every step across the cut, from a block on the near side to a block on the far side.
    pub fn steps_from_near_side(&self, heuristic: &ObstacleHeuristic) -> Vec<BlockStep> {
        let reversed = |&step: &BlockStep| BlockStep {
            from: heuristic.grid.end_of(step),
            direction: (step.direction + STEPS.len() / 2) % STEPS.len(),
        };
        self.steps_from_far_side.iter().map(reversed).collect()
    }

    /// Collects the steps across the contour, by a flood fill along its far side from
    /// `first_block`. Returns false if the cut is longer than `max_block_edges` edges of blocks.
    fn follow_contour(
        &mut self,
        first_block: usize,
        heuristic: &mut ObstacleHeuristic,
        max_block_edges: usize,
    ) -> Result<bool, StopReason> {
        let mut block_edge_count = 0;
        let mut seen = FxHashSet::from_iter([first_block]);
        let mut pending = vec![first_block];
        while let Some(from) = pending.pop() {
            let mut far_neighbours = Vec::new();
            let mut is_on_contour = false;
            for direction in 0..STEPS.len() {
                let step = BlockStep { from, direction };
                let neighbour = heuristic.grid.end_of(step);
                match heuristic.block_cost_to_go(neighbour)? {
                    Some(cost) if self.is_on_far_side(cost) => far_neighbours.push(neighbour),
                    Some(_) => {
                        is_on_contour = true;
                        block_edge_count += usize::from(crosses_side(&step));
                        self.steps_from_far_side.push(step);
                    }
                    None => {}
                }
            }
            if block_edge_count > max_block_edges {
                return Ok(false);
            }
            if is_on_contour {
                pending.extend(
                    far_neighbours
                        .into_iter()
                        .filter(|&block| seen.insert(block)),
                );
            }
        }
        Ok(true)
    }
}

/// Whether `step` crosses a side of its block. A diagonal step crosses only a corner.
fn crosses_side(step: &BlockStep) -> bool {
    let (dx, dy) = STEPS[step.direction];
    dx == 0 || dy == 0
}

/// The block with the least clearance among the next few on the coarse path from `pose`.
fn narrowest_block_ahead(
    pose: &GridPose,
    heuristic: &ObstacleHeuristic,
    checker: &CollisionChecker,
) -> Option<usize> {
    let look_ahead = LOOK_AHEAD_RADII * checker.footprint.circumscribed_radius;
    let block_count = (look_ahead / heuristic.grid.side as f64) as usize + 1;
    let first = heuristic.next_block(heuristic.grid.block_of(pose));
    std::iter::successors(first, |&block| heuristic.next_block(block))
        .take(block_count)
        .map(|block| (block, heuristic.grid.clearance(block)))
        .min_by(|(_, a), (_, b)| a.total_cmp(b))
        .map(|(block, _)| block)
}

/// The positions and headings at which a cut is sampled.
struct Sampling {
    positions_per_side: usize,
    /// One pose at the grid's origin for each heading.
    headings: Vec<GridPose>,
}

impl Sampling {
    /// From one sample to the next, no point of the footprint moves by over `max_spacing` cells.
    fn new(checker: &CollisionChecker, block_side: usize, max_spacing: f64) -> Self {
        // The spacing is a power of two, and the headings include the grid's axes. At half a cell
        // or less, one sample is then exactly in the middle of any door that lies along an axis.
        let spacing = max_spacing.log2().floor().exp2();
        let circumference = TAU * checker.footprint.circumscribed_radius;
        let heading_count = ((circumference / max_spacing) as usize)
            .max(MIN_HEADING_COUNT)
            .next_multiple_of(8);
        let heading = |index: usize| {
            GridPose::new(
                GridPoint::origin(),
                TAU * index as f64 / heading_count as f64,
            )
        };
        Self {
            positions_per_side: (block_side as f64 / spacing).ceil() as usize,
            headings: (0..heading_count).map(heading).collect(),
        }
    }

    /// The positions along the side of a block that `step` crosses, just inside that block.
    fn positions(
        &self,
        step: BlockStep,
        heuristic: &ObstacleHeuristic,
    ) -> impl Iterator<Item = GridPoint> + use<> {
        let (dx, dy) = STEPS[step.direction];
        let outwards = Vector2::new(dx, dy).cast::<f64>();
        let along = Vector2::new(dy.abs(), dx.abs()).cast::<f64>();
        let side = heuristic.grid.side as f64;
        let half_side = side / 2.0 - FAR_SIDE_OFFSET;
        let first = heuristic.grid.centre(step.from) + (outwards - along) * half_side;
        let spacing = side / self.positions_per_side as f64;
        (0..self.positions_per_side).map(move |index| first + along * (index as f64 * spacing))
    }

    fn poses_that_fit(
        &self,
        incentre: GridPoint,
        checker: &CollisionChecker,
    ) -> impl Iterator<Item = Endpoint> {
        let pose_with_heading = move |heading: &GridPose| GridPose {
            at: incentre - heading.rotate_to_grid(checker.footprint.incentre),
            ..*heading
        };
        self.headings
            .iter()
            .map(pose_with_heading)
            .filter(|pose| checker.cost_per_cell(pose).is_finite() && checker.fits(pose))
            .map(|pose| Endpoint { pose, cost: 0.0 })
    }
}
