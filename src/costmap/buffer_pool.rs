//! Makes immutable snapshots of the costs without computing or copying the whole array each time.
//!
//! The pool keeps the last few snapshots, and records where each has become stale. For a new
//! snapshot, it takes one that no search is reading any more, and inflates only its stale areas.

use std::sync::Arc;

use super::costmap::{CostInputs, Costmap};
use super::costs_version::CostsVersion;
use super::inflation::Inflation;
use super::map_diff::PreviousCostmap;
use super::overlay::Overlay;
use super::static_maps::StaticMaps;
use crate::grid::{OccupancyMap, Rect};

/// One buffer is written, while each of the two searches may still be reading an older one. The
/// last search's buffer is kept too, for an incident.
const MAX_BUFFERS: usize = 4;
/// When a buffer has this many stale areas, they are merged into one.
const MAX_STALE_AREAS: usize = 32;

struct Buffer {
    costmap: Arc<Costmap>,
    stale_areas: Vec<Rect>,
}

/// A pool serves one map geometry, one set of zones and one inflation. When any of those changes,
/// a new pool takes over.
pub(super) struct BufferPool {
    pub overlay: Overlay,
    /// The area whose costs have changed since the owner last took this value.
    pub changed_area: Option<Rect>,
    inflation: Inflation,
    bounds: Rect,
    /// The newest buffer is last.
    buffers: Vec<Buffer>,
    /// The costs of the previous pool. They are kept until the first snapshot has reused them.
    previous: Option<PreviousCostmap>,
}

impl BufferPool {
    pub fn new(
        overlay: Overlay,
        inflation: Inflation,
        bounds: Rect,
        previous: Option<PreviousCostmap>,
    ) -> Self {
        Self {
            overlay,
            changed_area: Some(bounds),
            inflation,
            bounds,
            buffers: Vec::new(),
            previous,
        }
    }

    /// The costs that the next pool can reuse. `map` is the map that this pool was using.
    pub fn into_previous(mut self, map: Arc<OccupancyMap>) -> Option<PreviousCostmap> {
        let Some(newest) = self.buffers.pop() else {
            return self.previous;
        };
        Some(PreviousCostmap {
            costmap: newest.costmap,
            map,
            overlay: self.overlay,
            stale_areas: newest.stale_areas,
        })
    }

    /// Records that the obstacles in `area` have changed.
    pub fn mark_dirty(&mut self, area: Rect) {
        let area = area.grown(self.inflation.reach_cells, self.bounds);
        self.changed_area = Some(self.changed_area.map_or(area, |old| old.union(area)));
        for Buffer { stale_areas, .. } in &mut self.buffers {
            let must_merge_all = stale_areas.len() >= MAX_STALE_AREAS;
            let merged = stale_areas
                .extract_if(.., |old| must_merge_all || old.overlaps(area))
                .fold(area, Rect::union);
            stale_areas.push(merged);
        }
    }

    /// The costs as they are now. `may_differ_without_marks` tells whether they may differ from
    /// the static costs even where there are no marks.
    pub fn snapshot(
        &mut self,
        map: &OccupancyMap,
        static_version: CostsVersion,
        may_differ_without_marks: bool,
        static_maps: &StaticMaps,
    ) -> Arc<Costmap> {
        let version = if may_differ_without_marks || self.overlay.lethal_mark_count > 0 {
            CostsVersion::new_epoch()
        } else {
            static_version
        };
        let mut buffer = match self.take_buffer() {
            Some(buffer) => buffer,
            None => self.first_buffer(map, static_version, version),
        };
        for area in buffer.stale_areas.drain(..) {
            // This copies the array only if every buffer was in use.
            let costmap = Arc::make_mut(&mut buffer.costmap);
            costmap.refresh(self.inputs(map), area);
            costmap.static_version = static_version;
            costmap.version = version;
        }
        if buffer.costmap.static_maps != *static_maps {
            Arc::make_mut(&mut buffer.costmap).static_maps = static_maps.clone();
        }
        let snapshot = buffer.costmap.clone();
        if self.buffers.len() == MAX_BUFFERS {
            self.buffers.remove(0);
        }
        self.buffers.push(buffer);
        snapshot
    }

    /// Takes the newest buffer that is up to date or that nobody is reading. If there is none, it
    /// returns a buffer that shares the newest costs. `None` if the pool is empty.
    fn take_buffer(&mut self) -> Option<Buffer> {
        let needs_no_copy = |buffer: &Buffer| {
            buffer.stale_areas.is_empty() || Arc::strong_count(&buffer.costmap) == 1
        };
        if let Some(index) = self.buffers.iter().rposition(needs_no_copy) {
            return Some(self.buffers.remove(index));
        }
        self.buffers.last().map(|newest| Buffer {
            costmap: newest.costmap.clone(),
            stale_areas: newest.stale_areas.clone(),
        })
    }

    fn first_buffer(
        &mut self,
        map: &OccupancyMap,
        static_version: CostsVersion,
        version: CostsVersion,
    ) -> Buffer {
        let previous = self.previous.take();
        let inputs = self.inputs(map);
        let mut costmap = match previous.and_then(|previous| previous.reuse(inputs)) {
            Some(costs) => Costmap::from_partial(costs, inputs, static_version),
            None => Costmap::from_scratch(inputs, static_version),
        };
        costmap.version = version;
        Buffer {
            costmap: Arc::new(costmap),
            stale_areas: Vec::new(),
        }
    }

    fn inputs<'a>(&'a self, map: &'a OccupancyMap) -> CostInputs<'a> {
        CostInputs {
            map,
            overlay: &self.overlay,
            inflation: &self.inflation,
        }
    }
}
