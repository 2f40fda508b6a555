//! A costmap that follows a changing world, and hands out snapshots that never change.

use std::sync::Arc;

use super::obstacles::{Obstacles, Scan};
use super::overlay::{MARK, Overlay, is_wall};
use super::{Costmap, Floor, Inflation};
use crate::grid::{Cell, MapError, OccupancyMap, Point, Rect};
use crate::params::Params;

/// One to write, and one for each of two searches that may still be reading an older snapshot.
const MAX_BUFFERS: usize = 3;
/// Beyond this many, stale areas are merged into one.
const MAX_AREAS: usize = 32;

/// Everything that costs depend on, except scan marks.
#[derive(Clone)]
pub struct StaticWorld {
    map: Arc<OccupancyMap>,
    keepout: Option<Arc<OccupancyMap>>,
    params: Arc<Params>,
    floor: Floor,
}

impl StaticWorld {
    fn overlay(&self) -> Overlay {
        Overlay::new(self.map.geometry(), self.keepout.as_deref(), &self.params)
    }

    /// The costs that no snapshot of this world falls below.
    pub fn floor_costs(&self) -> Costmap {
        Costmap::inflated(&self.map, &self.overlay(), &self.params, self.floor)
    }
}

/// A snapshot, and the areas in which the world has moved on from it.
struct Buffer {
    costmap: Arc<Costmap>,
    stale: Vec<Rect>,
}

/// A map with its patches, keepout zones and scan marks.
pub struct LiveCostmap {
    world: StaticWorld,
    obstacles: Obstacles,
    overlay: Overlay,
    inflation: Inflation,
    /// The newest is last.
    buffers: Vec<Buffer>,
    changed: Option<Rect>,
}

impl LiveCostmap {
    /// Starts with no marks.
    pub fn new(map: Arc<OccupancyMap>, keepout: Option<Arc<OccupancyMap>>, params: Arc<Params>) -> Self {
        Self::build(StaticWorld { map, keepout, params, floor: Floor::fresh() }, Obstacles::default())
    }

    fn build(world: StaticWorld, obstacles: Obstacles) -> Self {
        let mut overlay = world.overlay();
        obstacles.cells().for_each(|cell| overlay.set(cell, MARK, true));
        let inflation = Inflation::new(&world.params, world.map.geometry());
        let changed = Some(world.map.geometry().bounds());
        Self { world, obstacles, overlay, inflation, buffers: Vec::new(), changed }
    }

    fn rebuild(&mut self) {
        self.world.floor = Floor::fresh();
        *self = Self::build(self.world.clone(), std::mem::take(&mut self.obstacles));
    }

    /// Replaces the map and its patches. Marks stay where they are in the world.
    pub fn set_map(&mut self, map: Arc<OccupancyMap>) {
        self.obstacles.move_between(self.world.map.geometry(), map.geometry());
        self.world.map = map;
        self.rebuild();
    }

    /// Replaces the keepout mask.
    pub fn set_keepout(&mut self, keepout: Option<Arc<OccupancyMap>>) {
        if keepout != self.world.keepout {
            self.world.keepout = keepout;
            self.rebuild();
        }
    }

    /// Inflates again only if the new values call for it.
    pub fn set_params(&mut self, params: Arc<Params>) {
        let shape = |p: &Params| {
            let curve = [p.inscribed_radius(), p.inflation_radius, p.cost_scaling_factor];
            (curve, p.lethal_cost_threshold, p.track_unknown_space)
        };
        let old = std::mem::replace(&mut self.world.params, params);
        if shape(&old) != shape(&self.world.params) {
            self.rebuild();
        }
    }

    /// Overwrites a rectangle of the map, whose first cell is `[x, y]`.
    ///
    /// # Errors
    /// If the rectangle is not inside the map, or `data` has another size.
    pub fn patch(
        &mut self,
        [x, y]: [i32; 2],
        [width, height]: [u32; 2],
        data: &[i8],
    ) -> Result<(), MapError> {
        let bounds = self.world.map.geometry().bounds();
        let (x0, y0) = (x.max(0) as usize, y.max(0) as usize);
        let area = Rect { x0, y0, x1: x0 + width as usize, y1: y0 + height as usize };
        if x < 0 || y < 0 || area.union(bounds) != bounds {
            return Err(MapError::PatchOutside(bounds.x1, bounds.y1));
        }
        let cells = area.len();
        if data.len() != cells {
            return Err(MapError::DataLength(data.len(), cells));
        }
        if !(area.y0..area.y1).flat_map(|y| self.world.map.row(y, area)).eq(data) {
            Arc::make_mut(&mut self.world.map).overwrite(area, data);
            self.world.floor = Floor::fresh();
            self.touch(area);
        }
        Ok(())
    }

    /// Marks the scan's hits, clears the marks under its beams, and expires its sensor's old ones.
    pub fn add_scan(&mut self, scan: &Scan) {
        let is_marked = |cell| self.overlay.has(cell, MARK);
        let changes = self.obstacles.observe(scan, self.world.map.geometry(), &self.world.params, is_marked);
        self.apply(changes);
    }

    /// Removes the marks at the chosen places.
    pub fn clear_marks(&mut self, chosen: impl Fn(Point) -> bool) {
        let geometry = self.world.map.geometry();
        let changes = self.obstacles.remove_where(|cell| chosen(geometry.world_point(cell.centre())));
        self.apply(changes);
    }

    fn apply(&mut self, changes: Vec<(Cell, bool)>) {
        for (cell, marked) in changes {
            self.overlay.set(cell, MARK, marked);
            let occupancy = self.world.map.data()[self.world.map.geometry().offset(cell)];
            if !is_wall(occupancy, self.world.params.lethal_cost_threshold as u8) {
                self.touch(Rect::of(cell));
            }
        }
    }

    /// Notes that the obstacles in `area` have changed.
    fn touch(&mut self, area: Rect) {
        let area = area.grown(self.inflation.reach, self.world.map.geometry().bounds());
        self.changed = Some(self.changed.map_or(area, |changed| changed.union(area)));
        for Buffer { stale, .. } in &mut self.buffers {
            let full = stale.len() >= MAX_AREAS;
            let merged = stale.extract_if(.., |other| full || other.overlaps(area)).fold(area, Rect::union);
            stale.push(merged);
        }
    }

    /// The costs as they are now. Only stale areas are inflated, in a buffer that no plan is reading.
    pub fn snapshot(&mut self) -> Arc<Costmap> {
        let usable = |buffer: &Buffer| buffer.stale.is_empty() || Arc::strong_count(&buffer.costmap) == 1;
        let mut buffer = match (self.buffers.iter().rposition(usable), self.buffers.last()) {
            (Some(index), _) => self.buffers.remove(index),
            (None, Some(newest)) => {
                Buffer { costmap: Arc::clone(&newest.costmap), stale: newest.stale.clone() }
            }
            (None, None) => {
                let costmap =
                    Costmap::inflated(&self.world.map, &self.overlay, &self.world.params, self.world.floor);
                Buffer { costmap: Arc::new(costmap), stale: Vec::new() }
            }
        };
        for area in buffer.stale.drain(..) {
            // Copies the array only if every buffer was in use.
            let costmap = Arc::make_mut(&mut buffer.costmap);
            costmap.refresh(&self.world.map, &self.overlay, &self.inflation, area);
            costmap.floor = self.world.floor;
        }
        let snapshot = Arc::clone(&buffer.costmap);
        if self.buffers.len() == MAX_BUFFERS {
            self.buffers.remove(0);
        }
        self.buffers.push(buffer);
        snapshot
    }

    /// The area whose costs may have changed since the last call.
    #[cfg(feature = "ros")]
    pub(crate) fn take_changed(&mut self) -> Option<Rect> {
        self.changed.take()
    }

    /// What landmark tables are built on.
    pub fn static_world(&self) -> StaticWorld {
        self.world.clone()
    }
}
