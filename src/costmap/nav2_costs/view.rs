//! Nav2's global costmap, as the planner plugin sees it while it holds the costmap's lock.

use crate::grid::{Geometry, MapError, Point, Pose};
use crate::params::Plugin;

/// The master grid of a layered costmap, with the layers that have a grid of their own.
pub struct CostmapView<'a> {
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The side of a cell, in metres.
    pub resolution: f64,
    /// The outer corner of the first cell.
    pub origin: Point,
    /// The cost bytes, row by row from the origin.
    pub costs: &'a [u8],
    /// These are used only to find which layer an obstacle comes from. `costs` decides whether a
    /// cell is an obstacle.
    pub layers: Vec<LayerView<'a>>,
    /// The class of each of its filters, such as `nav2_costmap_2d::KeepoutFilter`.
    pub filter_plugins: Vec<&'a str>,
    /// Whether the costmap is a window that moves with the robot.
    pub is_rolling: bool,
}

/// A layer that has a grid of its own.
#[derive(Clone, Copy)]
pub struct LayerView<'a> {
    /// Its name in the costmap's `plugins`.
    pub name: &'a str,
    /// Its class, such as `nav2_costmap_2d::StaticLayer`.
    pub plugin: &'a str,
    /// Its own cost bytes, row by row.
    pub costs: &'a [u8],
}

impl<'a> CostmapView<'a> {
    pub(super) fn geometry(&self) -> Result<Geometry, MapError> {
        let origin = Pose::new(self.origin.x, self.origin.y, 0.0);
        let geometry = Geometry::new(self.width, self.height, self.resolution as f32, origin)?;
        let cell_count = geometry.bounds().len();
        if self.costs.len() != cell_count {
            return Err(MapError::DataLength(self.costs.len(), cell_count));
        }
        Ok(geometry)
    }

    pub(super) fn has_keepout_filter(&self) -> bool {
        let mut plugins = self.filter_plugins.iter();
        plugins.any(|plugin| Plugin::named(plugin) == Some(Plugin::Keepout))
    }

    /// The layers whose cells are those of the master grid. In a rolling window, a static layer
    /// keeps the grid of its map, so it is left out.
    pub(super) fn aligned_layers(&self) -> AlignedLayers<'a> {
        let same_size = self
            .layers
            .iter()
            .filter(|layer| layer.costs.len() == self.costs.len());
        let (mut static_layers, sensor_layers): (Vec<_>, Vec<_>) =
            same_size.partition(|layer| Plugin::named(layer.plugin) == Some(Plugin::Static));
        if self.is_rolling {
            static_layers.clear();
        }
        AlignedLayers {
            static_layers,
            sensor_layers,
        }
    }
}

pub(super) struct AlignedLayers<'a> {
    pub static_layers: Vec<LayerView<'a>>,
    /// All the other layers. Their obstacles are taken to be marks, which may come and go.
    pub sensor_layers: Vec<LayerView<'a>>,
}

impl<'a> AlignedLayers<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &LayerView<'a>> {
        self.static_layers.iter().chain(&self.sensor_layers)
    }
}
