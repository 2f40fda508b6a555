//! An observation on a grid: the cells that it marks, crosses and cannot see.

use nalgebra::{Vector2, Vector3};

use super::hit_filter::{HitFilter, MANY};
use super::occlusion::{Occlusion, SECTORS, sector_of};
use crate::grid::{Cell, Geometry, Rect, walk};
use crate::params::{DataType, LayerKind};

/// A hit that is too far or too near to mark cannot restore what noise lets its own ray erase.
/// So it shields the marks this many cells in front of it.
const SHIELDED_CELLS: f32 = 3.0;

pub(crate) struct Raytracer<'a> {
    pub(super) marking: HitFilter<'a>,
    pub(super) geometry: &'a Geometry,
}

impl<'a> Raytracer<'a> {
    pub fn new(marking: HitFilter<'a>, geometry: &'a Geometry) -> Self {
        Self { marking, geometry }
    }

    /// Calls `visit` on each cell of the map that the part of a ray which clears crosses, seen from above.
    #[inline]
    pub fn cross(&self, ray: Vector2<f32>, mut visit: impl FnMut(Cell)) {
        let near = self.marking.source.clearing_range.min as f32;
        let far = self.marking.source.clearing_range.max as f32;
        let length = ray.norm();
        if length > near {
            let [from, to] = [near, length.min(far)].map(|range| {
                self.geometry
                    .grid_point(self.marking.seen.end_of((ray * (range / length)).push(0.0)))
            });
            walk(from, to, |cell, _| {
                if self.geometry.contains(cell) {
                    visit(cell);
                }
                true
            });
        }
    }

    /// The rays that show cells to be free, each `short_by` metres short of its hit. Of a cloud's
    /// there is only the longest in each direction.
    pub fn free_rays(&self, short_by: f32) -> Vec<Vector2<f32>> {
        let (marking, seen) = (&self.marking, self.marking.seen);
        if !marking.source.clearing || matches!(marking.layer.kind, LayerKind::SpatioTemporal(_)) {
            return Vec::new();
        }
        // With no heights in a layer, a camera's ray to the floor would erase all that it passes over.
        let all_count = match marking.source.data_type {
            DataType::PointCloud2 => marking.layer.kind != LayerKind::Obstacle,
            _ => marking.is_within_heights(Vector3::zeros()),
        };
        let counts = |ray: &&Vector3<f32>| all_count || marking.is_within_heights(**ray);
        let hits = seen.hits.iter().filter(counts).map(|hit| {
            hit.xy()
                .cap_magnitude((hit.xy().norm() - short_by).max(0.0))
        });
        let rays = hits.chain(seen.misses.iter().filter(counts).map(Vector3::xy));
        if marking.source.data_type != DataType::PointCloud2
            && seen.hits.len() + seen.misses.len() <= MANY
        {
            return rays.collect();
        }
        let mut longest = vec![Vector2::zeros(); SECTORS];
        for ray in rays {
            let known = &mut longest[sector_of(ray)];
            *known = if ray.norm_squared() > known.norm_squared() {
                ray
            } else {
                *known
            };
        }
        longest
    }

    /// The shadows of the chosen hits that are within the marking heights.
    pub fn shadows(&self, chosen: impl Fn(Vector3<f32>) -> bool) -> Occlusion {
        let shield = SHIELDED_CELLS * self.geometry.resolution() as f32;
        let hits = self
            .marking
            .seen
            .hits
            .iter()
            .filter(|&&hit| self.marking.is_within_heights(hit) && chosen(hit));
        Occlusion::cast_by(
            hits.map(|&hit| (hit.xy(), if self.marking.marks(hit) { 0.0 } else { shield })),
        )
    }

    pub fn is_in(&self, shadows: &Occlusion, cell: Cell) -> bool {
        shadows.touch(self.towards(cell), self.geometry.resolution() as f32)
    }

    /// From the sensor to a cell's centre.
    pub(super) fn towards(&self, cell: Cell) -> Vector2<f32> {
        let (centre, origin) = (
            self.geometry.world_point(cell.centre()),
            self.marking.seen.origin,
        );
        Vector2::new(centre.x - origin.x, centre.y - origin.y).cast()
    }

    pub(super) fn cell_of(&self, hit: Vector3<f32>) -> Option<Cell> {
        self.geometry.cell_at(self.marking.seen.end_of(hit))
    }

    /// The cells under the robot itself, which prove that their marks are wrong. Its padding proves
    /// nothing: it would shave the side off a low box that the robot passes closely and no longer sees.
    pub fn under_body(&self) -> impl Iterator<Item = Cell> {
        self.cells_within(-self.marking.robot_shape.footprint_padding)
    }

    pub fn under_padded_robot(&self) -> impl Iterator<Item = Cell> {
        self.cells_within(0.0)
    }

    /// There are none unless the layer clears the footprint.
    fn cells_within(&self, gap: f64) -> impl Iterator<Item = Cell> {
        let (geometry, marking) = (self.geometry, &self.marking);
        let reach =
            (marking.robot_shape.circumscribed_radius() / geometry.resolution()).ceil() as usize;
        let around = geometry
            .cell_at(marking.seen.robot.position())
            .filter(|_| marking.layer.clears_footprint)
            .map(|at| Rect::of(at).grown(reach, geometry.bounds()));
        around
            .into_iter()
            .flat_map(Rect::cells)
            .filter(move |cell| marking.gap_to(geometry.world_point(cell.centre())) <= gap)
    }
}
