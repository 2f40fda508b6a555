//! Snapshots that never change, made by inflating only what has.

use std::sync::Arc;

use super::costmap::Costmap;
use super::costs_version::CostsVersion;
use super::inflation::Inflation;
use super::map_diff::PreviousCostmap;
use super::overlay::Overlay;
use crate::grid::{OccupancyMap, Rect};

/// One to write, and one for each of two searches that may still be reading an older snapshot.
const MAX_BUFFERS: usize = 3;
/// Beyond this many, stale areas are merged into one.
const MAX_AREAS: usize = 32;

/// A snapshot, and the areas in which the world has moved on from it.
struct Buffer {
    costmap: Arc<Costmap>,
    stale: Vec<Rect>,
}

pub(super) struct BufferPool {
    pub overlay: Overlay,
    inflation: Inflation,
    bounds: Rect,
    /// The newest is last.
    snapshots: Vec<Buffer>,
    /// Until there is a snapshot.
    predecessor: Option<PreviousCostmap>,
    /// Since this was last taken.
    pub changed: Option<Rect>,
}

impl BufferPool {
    pub fn new(
        overlay: Overlay,
        inflation: Inflation,
        bounds: Rect,
        predecessor: Option<PreviousCostmap>,
    ) -> Self {
        Self {
            overlay,
            inflation,
            bounds,
            snapshots: Vec::new(),
            predecessor,
            changed: Some(bounds),
        }
    }

    /// What the next buffers can start from. `map` is the one that snapshots would be made of now.
    pub fn retire(mut self, map: Arc<OccupancyMap>) -> Option<PreviousCostmap> {
        let Some(Buffer { costmap, stale }) = self.snapshots.pop() else {
            return self.predecessor;
        };
        Some(PreviousCostmap {
            costmap,
            map,
            overlay: self.overlay,
            stale,
        })
    }

    /// Notes that the obstacles in `area` have changed.
    pub fn touch(&mut self, area: Rect) {
        let area = area.grown(self.inflation.reach, self.bounds);
        self.changed = Some(self.changed.map_or(area, |changed| changed.union(area)));
        for Buffer { stale, .. } in &mut self.snapshots {
            let full = stale.len() >= MAX_AREAS;
            let merged = stale
                .extract_if(.., |other| full || other.overlaps(area))
                .fold(area, Rect::union);
            stale.push(merged);
        }
    }

    /// Only stale areas are inflated, in a buffer that no plan is reading. `may_fall` is whether sensors
    /// could lower a cost, even with no marks to clear.
    pub fn snapshot(
        &mut self,
        map: &OccupancyMap,
        id: CostsVersion,
        may_fall: bool,
    ) -> Arc<Costmap> {
        let version = if may_fall || self.overlay.marks > 0 {
            CostsVersion::fresh()
        } else {
            id
        };
        let usable =
            |buffer: &Buffer| buffer.stale.is_empty() || Arc::strong_count(&buffer.costmap) == 1;
        let mut buffer = match (
            self.snapshots.iter().rposition(usable),
            self.snapshots.last(),
        ) {
            (Some(index), _) => self.snapshots.remove(index),
            (None, Some(newest)) => Buffer {
                costmap: Arc::clone(&newest.costmap),
                stale: newest.stale.clone(),
            },
            (None, None) => {
                let (overlay, inflation) = (&self.overlay, &self.inflation);
                let mut costmap = match self
                    .predecessor
                    .take()
                    .and_then(|old| old.hand_over(map, overlay, inflation.reach))
                {
                    Some(costs) => Costmap::completed(costs, map, overlay, inflation, id),
                    None => Costmap::inflated(map, overlay, inflation, id),
                };
                costmap.version = version;
                Buffer {
                    costmap: Arc::new(costmap),
                    stale: Vec::new(),
                }
            }
        };
        for area in buffer.stale.drain(..) {
            // Copies the array only if every buffer was in use.
            let costmap = Arc::make_mut(&mut buffer.costmap);
            costmap.refresh(map, &self.overlay, &self.inflation, area);
            (costmap.static_version, costmap.version) = (id, version);
        }
        let snapshot = Arc::clone(&buffer.costmap);
        if self.snapshots.len() == MAX_BUFFERS {
            self.snapshots.remove(0);
        }
        self.snapshots.push(buffer);
        snapshot
    }
}
