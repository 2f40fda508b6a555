//! A costmap that follows a changing world, and hands out snapshots that never change.

use std::sync::Arc;

use super::costs::{Costmap, StaticCostsId};
use super::inflation::Inflation;
use super::marks::{Changes, Marks};
use super::observation::Observation;
use super::overlay::{MARK, Overlay, is_wall};
use crate::grid::{MapError, OccupancyMap, Patch, Point, Rect};
use crate::params::{Body, CostSettings, Params, SensorSettings};

/// One to write, and one for each of two searches that may still be reading an older snapshot.
const MAX_BUFFERS: usize = 3;
/// Beyond this many, stale areas are merged into one.
const MAX_AREAS: usize = 32;

/// Everything that costs depend on, except sensor marks.
#[derive(Clone)]
pub(crate) struct StaticLayers {
    map: Arc<OccupancyMap>,
    keepouts: Vec<Arc<OccupancyMap>>,
    robot_radius: f64,
    settings: CostSettings,
    id: StaticCostsId,
}

impl StaticLayers {
    fn overlay(&self) -> Overlay {
        Overlay::new(self.map.geometry(), self.keepouts.iter().map(Arc::as_ref), &self.settings)
    }

    fn inflation(&self) -> Inflation {
        Inflation::new(self.robot_radius, &self.settings, self.map.geometry())
    }

    /// The costs that no snapshot of these layers falls below.
    pub fn costs(&self) -> Costmap {
        Costmap::inflated(&self.map, &self.overlay(), &self.inflation(), self.id)
    }
}

/// A snapshot, and the areas in which the world has moved on from it.
struct Buffer {
    costmap: Arc<Costmap>,
    stale: Vec<Rect>,
}

/// A map with its patches, keepout zones and sensor marks.
pub struct LiveCostmap {
    layers: StaticLayers,
    body: Body,
    sensing: SensorSettings,
    marks: Marks,
    /// Made anew when it is next needed, so that several changes cost one rebuild.
    combined: Option<Combined>,
}

/// The layers and the marks together.
struct Combined {
    overlay: Overlay,
    inflation: Inflation,
    /// The newest is last.
    buffers: Vec<Buffer>,
    changed: Option<Rect>,
}

impl LiveCostmap {
    /// Starts with no zones and no marks.
    pub fn new(map: Arc<OccupancyMap>, params: &Params) -> Self {
        let (robot_radius, settings) = (params.body.inscribed_radius(), params.costs.clone());
        Self {
            layers: StaticLayers {
                map,
                keepouts: Vec::new(),
                robot_radius,
                settings,
                id: StaticCostsId::fresh(),
            },
            body: params.body.clone(),
            sensing: params.sensing.clone(),
            marks: Marks::default(),
            combined: None,
        }
    }

    fn start_over(&mut self) {
        (self.layers.id, self.combined) = (StaticCostsId::fresh(), None);
    }

    /// Replaces the map and its patches. Marks stay where they are in the world.
    pub fn set_map(&mut self, map: Arc<OccupancyMap>) {
        self.marks.move_to(map.geometry());
        self.layers.map = map;
        self.start_over();
    }

    /// Replaces the keepout masks.
    pub fn set_keepouts(&mut self, keepouts: Vec<Arc<OccupancyMap>>) {
        if keepouts != self.layers.keepouts {
            self.layers.keepouts = keepouts;
            self.start_over();
        }
    }

    /// Inflates again only if the new values call for it.
    pub fn set_params(&mut self, params: &Params) {
        (self.body, self.sensing) = (params.body.clone(), params.sensing.clone());
        let shape = (self.body.inscribed_radius(), params.costs.clone());
        if shape != (self.layers.robot_radius, self.layers.settings.clone()) {
            (self.layers.robot_radius, self.layers.settings) = shape;
            self.start_over();
        }
    }

    /// Overwrites a rectangle of the map.
    ///
    /// # Errors
    /// If the rectangle is not inside the map, or the data has another size.
    pub fn patch(&mut self, patch: &Patch) -> Result<(), MapError> {
        let Some(area) = self.layers.map.changed_by(patch)? else { return Ok(()) };
        Arc::make_mut(&mut self.layers.map).overwrite(area, &patch.data);
        self.layers.id = StaticCostsId::fresh();
        if let Some(combined) = &mut self.combined {
            combined.touch(area, self.layers.map.geometry().bounds());
        }
        Ok(())
    }

    /// Marks the hits, and clears the marks that the rays pass through.
    pub fn observe(&mut self, seen: &Observation) {
        let combined = self.combined.get_or_insert_with(|| Combined::of(&self.layers, &self.marks));
        let is_marked = |cell| combined.overlay.has(cell, MARK);
        let changes =
            self.marks.observe(seen, self.layers.map.geometry(), (&self.sensing, &self.body), is_marked);
        self.apply(changes);
    }

    /// Removes the marks that have been unseen for that many seconds, and says if there were any.
    pub fn forget_marks(&mut self, unseen_for: f64) -> bool {
        let changes = self.marks.forget(unseen_for);
        let any = !changes.is_empty();
        self.apply(changes);
        any
    }

    /// Removes the marks at the chosen places, but not what the `live` sources last saw.
    pub fn clear_marks(&mut self, chosen: impl Fn(Point) -> bool, live: &[usize]) {
        let changes = self.marks.clear(chosen, live);
        self.apply(changes);
    }

    fn apply(&mut self, changes: Changes) {
        let (Some(combined), map) = (&mut self.combined, &self.layers.map) else { return };
        for (cell, marked) in changes {
            combined.overlay.set(cell, MARK, marked);
            if !is_wall(
                map.data()[map.geometry().offset(cell)],
                self.layers.settings.lethal_cost_threshold as u8,
            ) {
                combined.touch(Rect::of(cell), map.geometry().bounds());
            }
        }
    }

    /// The costs as they are now.
    pub fn snapshot(&mut self) -> Arc<Costmap> {
        self.combined.get_or_insert_with(|| Combined::of(&self.layers, &self.marks)).snapshot(&self.layers)
    }

    /// The area whose costs have changed in the snapshots since the last call.
    pub(crate) fn take_changed(&mut self) -> Option<Rect> {
        self.combined.as_mut()?.changed.take()
    }

    /// What landmark tables are built on.
    pub(crate) fn static_layers(&self) -> StaticLayers {
        self.layers.clone()
    }
}

impl Combined {
    fn of(layers: &StaticLayers, marks: &Marks) -> Self {
        let mut overlay = layers.overlay();
        marks.cells().for_each(|cell| overlay.set(cell, MARK, true));
        let changed = Some(layers.map.geometry().bounds());
        Self { overlay, inflation: layers.inflation(), buffers: Vec::new(), changed }
    }

    /// Notes that the obstacles in `area` have changed.
    fn touch(&mut self, area: Rect, bounds: Rect) {
        let area = area.grown(self.inflation.reach, bounds);
        self.changed = Some(self.changed.map_or(area, |changed| changed.union(area)));
        for Buffer { stale, .. } in &mut self.buffers {
            let full = stale.len() >= MAX_AREAS;
            let merged = stale.extract_if(.., |other| full || other.overlaps(area)).fold(area, Rect::union);
            stale.push(merged);
        }
    }

    /// Only stale areas are inflated, in a buffer that no plan is reading.
    fn snapshot(&mut self, layers: &StaticLayers) -> Arc<Costmap> {
        let usable = |buffer: &Buffer| buffer.stale.is_empty() || Arc::strong_count(&buffer.costmap) == 1;
        let mut buffer = match (self.buffers.iter().rposition(usable), self.buffers.last()) {
            (Some(index), _) => self.buffers.remove(index),
            (None, Some(newest)) => {
                Buffer { costmap: Arc::clone(&newest.costmap), stale: newest.stale.clone() }
            }
            (None, None) => {
                let costmap = Costmap::inflated(&layers.map, &self.overlay, &self.inflation, layers.id);
                Buffer { costmap: Arc::new(costmap), stale: Vec::new() }
            }
        };
        for area in buffer.stale.drain(..) {
            // Copies the array only if every buffer was in use.
            let costmap = Arc::make_mut(&mut buffer.costmap);
            costmap.refresh(&layers.map, &self.overlay, &self.inflation, area);
            costmap.static_id = layers.id;
        }
        let snapshot = Arc::clone(&buffer.costmap);
        if self.buffers.len() == MAX_BUFFERS {
            self.buffers.remove(0);
        }
        self.buffers.push(buffer);
        snapshot
    }
}
