//! The marks of all the layers, and which of them are obstacles together.

use super::marks::Marks;
use super::raytracer::Raytracer;
use super::{obstacle_layer, range_layer, stvl_layer, voxel_layer};
use crate::grid::{Cell, Geometry, Point};
use crate::params::{Combination, Layer, LayerKind};

#[derive(Default)]
pub(crate) struct Layers(Vec<(Layer, Marks)>);

impl Layers {
    /// A layer that is switched off, or whose voxels change, starts empty.
    pub fn configure(&mut self, layers: &[Layer]) {
        let mut old = std::mem::take(&mut self.0).into_iter();
        for layer in layers {
            let kept = old
                .next()
                .filter(|(old, _)| old.kind == layer.kind && layer.enabled);
            self.0.push((
                layer.clone(),
                kept.map(|(_, marks)| marks).unwrap_or_default(),
            ));
        }
    }

    /// `has_mark` is true at least wherever some layer has one.
    pub fn observe(&mut self, view: &Raytracer, has_mark: impl Fn(Cell) -> bool) {
        let (layer, marks) = &mut self.0[view.marking.source.layer];
        marks.begin(&view.marking);
        match (layer.kind, view.marking.seen.field_of_view) {
            (LayerKind::Voxel(column), _) => voxel_layer::observe(marks, view, column, &has_mark),
            (LayerKind::SpatioTemporal(decay), _) => stvl_layer::observe(marks, view, decay),
            (LayerKind::Range(cones), Some(angle)) => {
                range_layer::observe(marks, view, cones, angle.into())
            }
            (LayerKind::Obstacle | LayerKind::Range(_), _) => {
                obstacle_layer::observe(marks, view, &has_mark)
            }
        }
        view.under_body()
            .filter(|&cell| has_mark(cell))
            .for_each(|cell| marks.clear_cell(cell));
    }

    pub fn forget(&mut self, unseen_for: f64) {
        self.0
            .iter_mut()
            .for_each(|(_, marks)| marks.forget(unseen_for));
    }

    pub fn clear(&mut self, chosen: impl Fn(Point) -> bool, live: &[usize]) {
        self.0
            .iter_mut()
            .for_each(|(_, marks)| marks.clear(&chosen, live));
    }

    pub fn move_to(&mut self, geometry: &Geometry) {
        self.0
            .iter_mut()
            .for_each(|(_, marks)| marks.move_to(geometry));
    }

    pub fn cells(&self) -> Vec<Cell> {
        self.0.iter().flat_map(|(_, marks)| marks.cells()).collect()
    }

    /// The cells whose marks have changed since the last call.
    pub fn take_touched(&mut self) -> Vec<Cell> {
        self.0
            .iter_mut()
            .flat_map(|(_, marks)| marks.touched.drain(..))
            .collect()
    }

    pub fn has_mark(&self, cell: Cell) -> bool {
        self.0.iter().any(|(_, marks)| marks.get(cell).is_some())
    }

    /// The layers for which a cell is an obstacle, each with the source that saw it last.
    pub fn lethal_at(&self, cell: Cell, is_unknown: bool) -> impl Iterator<Item = (&Layer, usize)> {
        let marked = self
            .0
            .iter()
            .filter_map(move |(layer, marks)| Some((layer, marks.get(cell)?)));
        marked
            .filter(move |(layer, mark)| {
                mark.is_lethal && !(is_unknown && layer.combination == Combination::KeepUnknown)
            })
            .map(|(layer, mark)| (layer, mark.source))
    }
}
