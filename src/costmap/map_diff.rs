//! Carries costs over to a new map or new zones, so that only what differs is inflated again.
//!
//! Why it is exact: a cell's cost depends only on what lies within the inflation's reach of it. The
//! shift between the grids is a guess that may be wrong, since the cells themselves are compared.

use std::sync::Arc;

use super::costmap::Costmap;
use super::overlay::Overlay;
use crate::grid::{Cell, OccupancyMap, Rect};

/// Differences are gathered in squares of this side.
const BLOCK: usize = 32;

/// Costs, and what they were made of with the same inflation.
pub(super) struct PreviousCostmap {
    pub costmap: Arc<Costmap>,
    pub map: Arc<OccupancyMap>,
    pub overlay: Overlay,
    /// Where the costs had not caught up with those.
    pub stale: Vec<Rect>,
}

impl PreviousCostmap {
    /// The padded costs on the new grid, and the areas in which they are not right.
    pub fn hand_over(
        self,
        map: &OccupancyMap,
        overlay: &Overlay,
        reach: usize,
    ) -> Option<(Vec<u8>, Vec<Rect>)> {
        let (from, to) = (self.map.geometry(), map.geometry());
        let shift = Cell::containing(to.grid_point(from.world_point(Cell::new(0, 0).centre())));
        let shared = from.bounds().shifted(shift, to.bounds());
        if shared.len() == 0 || from.resolution().to_bits() != to.resolution().to_bits() {
            return None;
        }
        let old = shared.shifted(Cell::new(-shift.x, -shift.y), from.bounds());

        let mut changes = Blocks::over(to.bounds());
        for (y, old_y) in (shared.y0..shared.y1).zip(old.y0..) {
            let mut note = |x: usize| {
                changes.add(Rect {
                    x0: shared.x0 + x,
                    x1: shared.x1.min(shared.x0 + x + BLOCK),
                    y0: y,
                    y1: y + 1,
                })
            };
            differences([self.map.row(old_y, old), map.row(y, shared)], &mut note);
            differences(
                [
                    self.overlay.bits.row(old_y, old),
                    overlay.bits.row(y, shared),
                ],
                &mut note,
            );
            differences(
                [
                    self.overlay.grades.row(old_y, old),
                    overlay.grades.row(y, shared),
                ],
                &mut note,
            );
        }
        let mut stale = Blocks::over(to.bounds());
        let added = shared.rest_of(to.bounds());
        // Obstacles that have been cut off have left their costs along the edge.
        let cut_off = old
            .rest_of(from.bounds())
            .map(|area| area.grown(reach, from.bounds()));
        changes
            .areas()
            .chain(added)
            .for_each(|area| stale.add(area.grown(reach, to.bounds())));
        cut_off
            .chain(self.stale)
            .for_each(|area| stale.add(area.shifted(shift, to.bounds())));
        Some((self.costmap.moved_to(to, [old, shared]), stale.merged()))
    }
}

/// Tells where each block starts in which two rows differ. An empty row is all zeros.
fn differences<T: Copy + Default + PartialEq>([old, new]: [&[T]; 2], mut tell: impl FnMut(usize)) {
    if old == new {
        return;
    }
    let (zeros, length) = ([T::default(); BLOCK], old.len().max(new.len()));
    for x in (0..length).step_by(BLOCK) {
        let end = length.min(x + BLOCK);
        let [old, new] = [old, new].map(|row| row.get(x..end).unwrap_or(&zeros[..end - x]));
        if old != new {
            tell(x);
        }
    }
}

/// For each block of a grid, the least area that holds all that was added there.
struct Blocks {
    bounds: Rect,
    areas: Vec<Option<Rect>>,
}

impl Blocks {
    fn over(bounds: Rect) -> Self {
        Self {
            bounds,
            areas: vec![None; bounds.x1.div_ceil(BLOCK) * bounds.y1.div_ceil(BLOCK)],
        }
    }

    fn add(&mut self, area: Rect) {
        for row in (area.y0 / BLOCK..area.y1.div_ceil(BLOCK)).take_while(|_| area.len() > 0) {
            for column in area.x0 / BLOCK..area.x1.div_ceil(BLOCK) {
                let (x0, y0) = (column * BLOCK, row * BLOCK);
                let part = area.grown(
                    0,
                    Rect {
                        x0,
                        y0,
                        x1: x0 + BLOCK,
                        y1: y0 + BLOCK,
                    },
                );
                let known = &mut self.areas[row * self.bounds.x1.div_ceil(BLOCK) + column];
                *known = Some(known.map_or(part, |known| known.union(part)));
            }
        }
    }

    fn areas(&self) -> impl Iterator<Item = Rect> {
        self.areas.iter().flatten().copied()
    }

    /// Each area costs a margin to inflate, so runs of blocks become one, and so do equal runs above one another.
    fn merged(&self) -> Vec<Rect> {
        let (mut done, mut below) = (Vec::new(), Vec::<Rect>::new());
        for row in self.areas.chunks(self.bounds.x1.div_ceil(BLOCK)) {
            let runs = row
                .split(Option::is_none)
                .filter_map(|run| run.iter().flatten().copied().reduce(Rect::union));
            let mut extend = |run: Rect| {
                let is_under =
                    |area: &mut Rect| (area.x0, area.x1, area.y1) == (run.x0, run.x1, run.y0);
                below.extract_if(.., is_under).fold(run, Rect::union)
            };
            let runs = runs.map(&mut extend).collect();
            done.extend(std::mem::replace(&mut below, runs));
        }
        [done, below].concat()
    }
}
