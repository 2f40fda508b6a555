//! The map and the zones of a Python `Planner`, which one thread may change while others plan.
//!
//! A call works on the `Snapshot` that it started with, and holds no lock while it searches. The
//! lock is held during a change, so every method here must be called without the GIL.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::PyResult;

use super::value_error;
use crate::config::Settings;
use crate::costmap::{LayeredCostmap, Zones};
use crate::{Costmap, Goal, OccupancyMap, Patch};

/// A map, and the costmap that was made from it. The costmap has the zones.
#[derive(Clone)]
pub(super) struct Snapshot {
    pub map: Arc<OccupancyMap>,
    pub costmap: Arc<Costmap>,
}

pub(super) struct Layout {
    state: Mutex<State>,
}

struct State {
    snapshot: Snapshot,
    /// `None` if the costmap came ready-made. It cannot be built again, so it cannot be changed.
    builder: Option<LayeredCostmap>,
}

impl Layout {
    /// Builds the costmap of a map, with the keepout mask and the zones of `settings`.
    pub fn build(map: OccupancyMap, settings: &Settings) -> Self {
        let map = Arc::new(map);
        let mut builder = settings.layered_costmap(map.clone());
        let costmap = builder.costmap_of_single_map();
        Self::new(Snapshot { map, costmap }, Some(builder))
    }

    /// With no `builder`, the layout refuses every change.
    pub fn new(snapshot: Snapshot, builder: Option<LayeredCostmap>) -> Self {
        Self {
            state: Mutex::new(State { snapshot, builder }),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        self.lock().snapshot.clone()
    }

    /// With `allow_outside_map`, places beyond the map's edge get a larger costmap of their own.
    pub fn costmap_including(&self, places: &[Goal], settings: &Settings) -> Arc<Costmap> {
        let state = self.lock();
        let can_grow = state.builder.is_some() && settings.params.area().allow_outside_map;
        let Snapshot { map, costmap } = state.snapshot.clone();
        drop(state);

        let is_outside = |place: &Goal| map.geometry().cell_at(place.point).is_none();
        if !can_grow || !places.iter().any(is_outside) {
            return costmap;
        }
        let mut builder = settings.layered_costmap(map);
        builder.set_zones(costmap.zones());
        builder.grow_to_include(places.iter().map(|place| place.point).collect());
        builder.costmap_of_single_map()
    }

    /// Overwrites a rectangle of the map. Only the area around it is inflated again.
    pub fn patch(&self, patch: &Patch) -> PyResult<()> {
        let mut state = self.lock();
        let (snapshot, builder) = state.for_change()?;
        let Some(area) = snapshot.map.changed_by(patch).map_err(value_error)? else {
            return Ok(());
        };
        builder
            .patch_map(0, patch)
            .transpose()
            .map_err(value_error)?;
        Arc::make_mut(&mut snapshot.map).overwrite(area, &patch.data);
        snapshot.costmap = builder.costmap_of_single_map();
        Ok(())
    }

    /// Replaces all zones, and returns any warning about the new ones.
    pub fn set_zones(&self, zones: &Zones) -> PyResult<Option<String>> {
        let mut state = self.lock();
        let (snapshot, builder) = state.for_change()?;
        builder.set_zones(zones);
        snapshot.costmap = builder.costmap_of_single_map();
        Ok(snapshot.costmap.warning_on_zones())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn for_change(&mut self) -> PyResult<(&mut Snapshot, &mut LayeredCostmap)> {
        let Some(builder) = &mut self.builder else {
            return Err(value_error("the costmap of an incident cannot be changed"));
        };
        Ok((&mut self.snapshot, builder))
    }
}
