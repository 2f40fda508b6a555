//! Reuses the costs of the last map for a new map or new zones, by finding where they differ.
//!
//! The result is exact, because a cell's cost depends only on what lies within the inflation radius
//! of it. The shift between the two grids is estimated from their origins. A wrong estimate only
//! costs time, because the cells themselves are compared.

use std::sync::Arc;

use super::costmap::{CostInputs, Costmap, PartialCosts};
use super::overlay::Overlay;
use crate::grid::{Cell, OccupancyMap, Rect};

/// Differences are collected in square blocks with this many cells on a side.
const BLOCK_SIDE: usize = 32;

/// Old costs, with the map and the overlay that they were made from. They can be reused only with
/// the same inflation settings.
pub(super) struct PreviousCostmap {
    pub costmap: Arc<Costmap>,
    pub map: Arc<OccupancyMap>,
    pub overlay: Overlay,
    /// The areas in which the costs were already out of date.
    pub stale_areas: Vec<Rect>,
}

impl PreviousCostmap {
    /// Copies the costs onto the new grid, and finds the areas that must be inflated again. Returns
    /// `None` if the grids do not overlap, or differ in resolution.
    pub fn reuse(self, new: CostInputs) -> Option<PartialCosts> {
        let old_grid = self.map.geometry();
        let new_grid = new.map.geometry();
        let old_first_cell = old_grid.world_point(Cell::new(0, 0).centre());
        let shift = Cell::containing(new_grid.grid_point(old_first_cell));
        // The cells that both grids have, in the coordinates of each.
        let new_overlap = old_grid.bounds().shifted(shift, new_grid.bounds());
        let has_same_resolution =
            old_grid.resolution().to_bits() == new_grid.resolution().to_bits();
        if new_overlap.len() == 0 || !has_same_resolution {
            return None;
        }
        let old_overlap = new_overlap.shifted(Cell::new(-shift.x, -shift.y), old_grid.bounds());

        let reach_cells = new.inflation.reach_cells;
        let mut stale = AreaSet::new(new_grid.bounds());
        let differences = self.find_differences(new, old_overlap, new_overlap);
        let added_areas = new_overlap.rest_of(new_grid.bounds());
        for area in differences.areas().chain(added_areas) {
            stale.add(area.grown(reach_cells, new_grid.bounds()));
        }
        // Obstacles that the new grid has cut off have left inflation costs along its edge.
        let near_cut_off = old_overlap
            .rest_of(old_grid.bounds())
            .map(|area| area.grown(reach_cells, old_grid.bounds()));
        for area in near_cut_off.chain(self.stale_areas) {
            stale.add(area.shifted(shift, new_grid.bounds()));
        }
        Some(PartialCosts {
            bordered: self
                .costmap
                .copy_to_grid(new_grid, old_overlap, new_overlap),
            stale_areas: stale.merged_areas(),
        })
    }

    /// Where the map or the overlay differs within the overlap, in the new grid's coordinates.
    fn find_differences(&self, new: CostInputs, old_area: Rect, new_area: Rect) -> AreaSet {
        let mut differences = AreaSet::new(new.map.geometry().bounds());
        for (new_y, old_y) in (new_area.y0..new_area.y1).zip(old_area.y0..) {
            let mut add_block = |x: usize| {
                differences.add(Rect {
                    x0: new_area.x0 + x,
                    x1: new_area.x1.min(new_area.x0 + x + BLOCK_SIDE),
                    y0: new_y,
                    y1: new_y + 1,
                })
            };
            let old_row = self.map.row(old_y, old_area);
            compare_rows(old_row, new.map.row(new_y, new_area), &mut add_block);
            for (old_layer, new_layer) in [
                (&self.overlay.flags, &new.overlay.flags),
                (&self.overlay.min_costs, &new.overlay.min_costs),
            ] {
                let old_row = old_layer.row(old_y, old_area);
                compare_rows(old_row, new_layer.row(new_y, new_area), &mut add_block);
            }
        }
        differences
    }
}

/// Calls `on_difference` with the start of each block in which two rows differ. An empty row counts
/// as all zeros.
fn compare_rows<T: Copy + Default + PartialEq>(
    old: &[T],
    new: &[T],
    mut on_difference: impl FnMut(usize),
) {
    if old == new {
        return;
    }
    let zeros = [T::default(); BLOCK_SIDE];
    let length = old.len().max(new.len());
    for start in (0..length).step_by(BLOCK_SIDE) {
        let end = length.min(start + BLOCK_SIDE);
        let zeros = &zeros[..end - start];
        if old.get(start..end).unwrap_or(zeros) != new.get(start..end).unwrap_or(zeros) {
            on_difference(start);
        }
    }
}

/// Covers any number of rectangles with at most one rectangle for each block of the grid.
struct AreaSet {
    blocks_per_row: usize,
    /// For each block, the bounding box of everything that has been added within it.
    blocks: Vec<Option<Rect>>,
}

impl AreaSet {
    fn new(bounds: Rect) -> Self {
        let blocks_per_row = bounds.x1.div_ceil(BLOCK_SIDE);
        Self {
            blocks_per_row,
            blocks: vec![None; blocks_per_row * bounds.y1.div_ceil(BLOCK_SIDE)],
        }
    }

    fn add(&mut self, area: Rect) {
        if area.len() == 0 {
            return;
        }
        for row in area.y0 / BLOCK_SIDE..area.y1.div_ceil(BLOCK_SIDE) {
            for column in area.x0 / BLOCK_SIDE..area.x1.div_ceil(BLOCK_SIDE) {
                let part_in_block = Rect {
                    x0: area.x0.max(column * BLOCK_SIDE),
                    y0: area.y0.max(row * BLOCK_SIDE),
                    x1: area.x1.min((column + 1) * BLOCK_SIDE),
                    y1: area.y1.min((row + 1) * BLOCK_SIDE),
                };
                let block = &mut self.blocks[row * self.blocks_per_row + column];
                *block = Some(block.map_or(part_in_block, |old| old.union(part_in_block)));
            }
        }
    }

    fn areas(&self) -> impl Iterator<Item = Rect> {
        self.blocks.iter().flatten().copied()
    }

    /// Fewer, larger rectangles that cover the set. They are faster to inflate, because each
    /// rectangle needs a margin. Neighbouring blocks in a row are merged into a run. A run is then
    /// merged with the rectangle directly below it, if that has the same width.
    fn merged_areas(&self) -> Vec<Rect> {
        let mut finished = Vec::new();
        let mut in_row_below: Vec<Rect> = Vec::new();
        for row in self.blocks.chunks(self.blocks_per_row) {
            let runs = row
                .split(Option::is_none)
                .filter_map(|run| run.iter().flatten().copied().reduce(Rect::union));
            let mut in_this_row = Vec::new();
            for run in runs {
                let is_directly_below =
                    |area: &mut Rect| area.x0 == run.x0 && area.x1 == run.x1 && area.y1 == run.y0;
                let below = in_row_below.extract_if(.., is_directly_below);
                in_this_row.push(below.fold(run, Rect::union));
            }
            finished.append(&mut in_row_below);
            in_row_below = in_this_row;
        }
        finished.append(&mut in_row_below);
        finished
    }
}
