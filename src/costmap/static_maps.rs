//! What a costmap records about the maps of the static layers that it was made from.

use crate::grid::Geometry;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct StaticMaps {
    /// How many times a map has been replaced by a different one, or changed by a patch. Zones,
    /// marks and the motion of a rolling window do not count.
    pub change_count: u64,
    /// True for the Nav2 plugin if it cannot see the grid of any static layer. All obstacles are
    /// then recorded as marks.
    pub marks_may_be_walls: bool,
    pub(super) geometries: Vec<Option<Geometry>>,
}

impl StaticMaps {
    /// The grid of a layer's map in the global frame. `None` if the layer has no map.
    pub fn geometry(&self, layer: usize) -> Option<&Geometry> {
        self.geometries.get(layer)?.as_ref()
    }

    /// Whether the map of some layer has this grid in the global frame.
    pub fn has_map_on(&self, geometry: &Geometry) -> bool {
        self.geometries.contains(&Some(*geometry))
    }
}
