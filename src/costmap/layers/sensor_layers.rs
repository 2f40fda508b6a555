//! All the layers that hold sensor marks. Each observation goes to the layer of its source.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::marks::Marks;
use super::raytracer::Raytracer;
use super::{obstacle_layer, range_layer, stvl_layer, voxel_layer, zero_readings};
use crate::costmap::KeptMarks;
use crate::grid::{Cell, Geometry, Point};
use crate::params::{Combination, DataType, Layer, LayerKind};

#[derive(Default)]
pub(crate) struct SensorLayers {
    layers: Vec<SensorLayer>,
    /// The height above the floor of each marking 2D lidar that has been heard, by its source's index.
    lidar_heights_m: BTreeMap<usize, f32>,
}

struct SensorLayer {
    config: Layer,
    marks: Marks,
}

impl SensorLayers {
    /// A layer loses its marks if it is disabled, or if the settings of its kind change.
    pub fn configure(&mut self, configs: &[Layer]) {
        self.lidar_heights_m.clear();
        let mut old_layers = std::mem::take(&mut self.layers).into_iter();
        for config in configs {
            let marks = match old_layers.next() {
                Some(old) if config.enabled && old.config.kind == config.kind => old.marks,
                _ => Marks::default(),
            };
            let config = config.clone();
            self.layers.push(SensorLayer { config, marks });
        }
    }

    /// `may_have_mark` must be true for every cell in which some layer has a mark. Rays cross many
    /// cells, and it is faster than asking the layer's hash map about each.
    pub fn observe(&mut self, raytracer: &Raytracer, may_have_mark: impl Fn(Cell) -> bool) {
        let filter = &raytracer.filter;
        if filter.source.data_type == DataType::LaserScan && filter.source.marking {
            let height_m = filter.observation.origin.z as f32;
            self.lidar_heights_m
                .insert(filter.observation.source, height_m);
        }
        let SensorLayer { config, marks } = &mut self.layers[filter.source.layer];
        marks.begin_observation(filter);
        match (config.kind, filter.observation.field_of_view) {
            (LayerKind::Voxel(config), _) => voxel_layer::observe(marks, raytracer, config),
            (LayerKind::SpatioTemporal(config), _) => stvl_layer::observe(marks, raytracer, config),
            (LayerKind::Range(config), Some(field_of_view)) => {
                range_layer::observe(marks, raytracer, config, field_of_view.into());
            }
            // A range layer treats a scan or a cloud as an obstacle layer does.
            (LayerKind::Obstacle | LayerKind::Range(_), _) => {
                obstacle_layer::observe(marks, raytracer, &may_have_mark);
            }
        }
        if filter.source.data_type == DataType::PointCloud2 {
            let lidar_heights_m: Vec<f32> = self.lidar_heights_m.values().copied().collect();
            marks.classify_new_marks(&lidar_heights_m);
            let occlusion = LazyCell::new(|| raytracer.occlusion(|_| true));
            marks.note_marks_missed_in_plain_view(|cell| raytracer.is_occluded(cell, &occlusion));
        }
        zero_readings::clear_marks(marks, raytracer);
        for cell in raytracer.cells_under_robot() {
            if may_have_mark(cell) {
                marks.clear_cell(cell);
            }
        }
    }

    /// Removes the marks that have not been seen for `age_s` seconds.
    pub fn forget(&mut self, age_s: f64) {
        for layer in &mut self.layers {
            layer.marks.forget(age_s);
        }
    }

    /// Calls `Marks::clear` for every layer.
    pub fn clear(&mut self, is_chosen: impl Fn(Point) -> bool, kept: &KeptMarks) {
        for layer in &mut self.layers {
            layer.marks.clear(&is_chosen, kept);
        }
    }

    /// Removes the marks at the chosen points, except for those that their source has just seen.
    pub fn remove_outdated(&mut self, is_chosen: impl Fn(Point) -> bool) {
        for layer in &mut self.layers {
            layer.marks.remove_outdated(&is_chosen);
        }
    }

    /// Moves each mark to the point that `new_position` gives for it, or removes it for `None`.
    pub fn relocate(&mut self, new_position: impl Fn(Point) -> Option<Point>, geometry: &Geometry) {
        for layer in &mut self.layers {
            layer.marks.relocate(&new_position, geometry);
        }
    }

    /// Moves the marks onto a new grid.
    pub fn move_to(&mut self, geometry: &Geometry) {
        for layer in &mut self.layers {
            layer.marks.move_to(geometry);
        }
    }

    pub fn marked_cells(&self) -> Vec<Cell> {
        let layers = self.layers.iter();
        layers.flat_map(|layer| layer.marks.cells()).collect()
    }

    /// The cells whose marks have changed since the last call.
    pub fn take_changed_cells(&mut self) -> Vec<Cell> {
        let mut cells = Vec::new();
        for layer in &mut self.layers {
            cells.append(&mut layer.marks.changed_cells);
        }
        cells
    }

    pub fn has_mark(&self, cell: Cell) -> bool {
        let mut layers = self.layers.iter();
        layers.any(|layer| layer.marks.get(cell).is_some())
    }

    /// The layers whose mark makes a cell an obstacle, each with the source that marked it last.
    /// `is_unknown` tells whether the cell is unknown in the map.
    pub fn lethal_marks(
        &self,
        cell: Cell,
        is_unknown: bool,
    ) -> impl Iterator<Item = (&Layer, usize)> {
        self.layers.iter().filter_map(move |layer| {
            let mark = layer.marks.get(cell)?;
            let stays_unknown = is_unknown && layer.config.combination == Combination::KeepUnknown;
            (mark.is_lethal && !stays_unknown).then_some((&layer.config, mark.source))
        })
    }
}
