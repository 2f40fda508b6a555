//! Traces an observation over a grid, to find the cells that it marks, clears and cannot see.

use std::f32::consts::SQRT_2;

use nalgebra::{Vector2, Vector3};

use super::hit_filter::{HitFilter, MAX_SPARSE_RAYS};
use super::occlusion::{Occlusion, SECTORS, sector_of};
use crate::grid::{Cell, Geometry, Rect, walk};
use crate::params::{DataType, LayerKind};

/// Range noise can let a ray clear the mark of the very obstacle that it hits. Normally the hit
/// marks that obstacle again, but a hit outside the marking range cannot. So such a hit protects
/// the marks that lie up to this many cells in front of it.
const PROTECTED_CELLS: f32 = 3.0;

/// A ray from the sensor, seen from above.
#[derive(Clone, Copy)]
pub(crate) struct ClearingRay {
    pub end: Vector2<f32>,
    /// The ray shows nothing about what is nearer to the sensor than this.
    pub min_range_m: f32,
}

pub(crate) struct Raytracer<'a> {
    pub(super) filter: HitFilter<'a>,
    pub(super) geometry: &'a Geometry,
}

impl<'a> Raytracer<'a> {
    pub fn new(filter: HitFilter<'a>, geometry: &'a Geometry) -> Self {
        Self { filter, geometry }
    }

    /// Calls `visit` for each cell of the map that a ray crosses within the clearing range.
    #[inline]
    pub fn trace(&self, ray: ClearingRay, mut visit: impl FnMut(Cell)) {
        let min_range = ray.min_range_m;
        let max_range = self.filter.source.clearing_range.max as f32;
        let length = ray.end.norm();
        if length.min(max_range) > min_range {
            let point_at = |range: f32| {
                let part = (ray.end * (range / length)).push(0.0);
                self.geometry
                    .grid_point(self.filter.observation.end_of(part))
            };
            walk(
                point_at(min_range),
                point_at(length.min(max_range)),
                |cell, _| {
                    if self.geometry.contains(cell) {
                        visit(cell);
                    }
                    true
                },
            );
        }
    }

    /// A ray that has hit something clears nothing nearer than this.
    pub(super) fn min_clearing_range_with_echo_m(&self) -> f32 {
        self.filter.source.clearing_range.min as f32
    }

    /// A ray with no echo clears nothing nearer than this. Some sensors report no echo for an
    /// object that is nearer than their minimum range, so every cell that reaches there is spared.
    pub(super) fn min_clearing_range_without_echo_m(&self) -> f32 {
        let blind_m = self.filter.observation.min_range_m;
        let cell_diagonal_m = SQRT_2 * self.geometry.resolution() as f32;
        if blind_m > 0.0 {
            self.min_clearing_range_with_echo_m()
                .max(blind_m + cell_diagonal_m)
        } else {
            self.min_clearing_range_with_echo_m()
        }
    }

    /// The rays that show cells to be free, seen from above. Each ends `stop_short_m` before its
    /// hit. Of a cloud or a dense scan, only the longest ray in each direction is returned.
    pub fn clearing_rays(&self, stop_short_m: f32) -> Vec<ClearingRay> {
        let filter = &self.filter;
        let observation = filter.observation;
        if !filter.source.clearing || matches!(filter.layer.kind, LayerKind::SpatioTemporal(_)) {
            return Vec::new();
        }
        // In an obstacle layer, a cloud's ray clears only if it ends within the marking heights.
        // Otherwise a ray to the floor would erase every low obstacle that it passes over.
        let is_cloud = filter.source.data_type == DataType::PointCloud2;
        let every_ray_clears = if is_cloud {
            filter.layer.kind != LayerKind::Obstacle
        } else {
            filter.is_within_heights(Vector3::zeros())
        };
        let clears = |ray: &&Vector3<f32>| every_ray_clears || filter.is_within_heights(**ray);
        let shorten = |hit: &Vector3<f32>| {
            let length = (hit.xy().norm() - stop_short_m).max(0.0);
            hit.xy().cap_magnitude(length)
        };
        let hits = observation.hits.iter().filter(clears).map(shorten);
        let misses = observation.misses.iter().filter(clears).map(Vector3::xy);
        let mut hit_ends: Vec<Vector2<f32>> = hits.collect();
        let mut miss_ends: Vec<Vector2<f32>> = misses.collect();
        if is_cloud || observation.hits.len() + observation.misses.len() > MAX_SPARSE_RAYS {
            hit_ends = longest_in_each_sector(&hit_ends);
            miss_ends = longest_in_each_sector(&miss_ends);
        }
        let rays = |ends: Vec<Vector2<f32>>, min_range_m| {
            ends.into_iter()
                .map(move |end| ClearingRay { end, min_range_m })
        };
        rays(hit_ends, self.min_clearing_range_with_echo_m())
            .chain(rays(miss_ends, self.min_clearing_range_without_echo_m()))
            .collect()
    }

    /// What is hidden behind the chosen hits.
    pub fn occlusion(&self, is_chosen: impl Fn(Vector3<f32>) -> bool) -> Occlusion {
        let protected_m = PROTECTED_CELLS * self.geometry.resolution() as f32;
        let mut occlusion = Occlusion::new();
        for &hit in &self.filter.observation.hits {
            if self.filter.can_occlude(hit) && is_chosen(hit) {
                let is_marked = self.filter.is_obstacle(hit);
                occlusion.add_hit(hit.xy(), if is_marked { 0.0 } else { protected_m });
            }
        }
        occlusion
    }

    pub fn is_occluded(&self, cell: Cell, occlusion: &Occlusion) -> bool {
        occlusion.hides(self.ray_to(cell), self.geometry.resolution() as f32)
    }

    /// Whether any part of a cell may be within the clearing range.
    pub(super) fn can_reach(&self, cell: Cell) -> bool {
        let reach_m = self.filter.source.clearing_range.max + self.geometry.resolution();
        f64::from(self.ray_to(cell).norm()) <= reach_m
    }

    /// The vector from the sensor to a cell's centre.
    pub(super) fn ray_to(&self, cell: Cell) -> Vector2<f32> {
        let centre = self.geometry.world_point(cell.centre());
        let origin = self.filter.observation.origin;
        Vector2::new(centre.x - origin.x, centre.y - origin.y).cast()
    }

    pub(super) fn cell_of(&self, hit: Vector3<f32>) -> Option<Cell> {
        self.geometry.cell_at(self.filter.observation.end_of(hit))
    }

    /// The cells under the robot without its padding. A mark there must be wrong. A mark under the
    /// padding may be right: it can be the side of a low box that the sensor no longer sees.
    pub fn cells_under_robot(&self) -> impl Iterator<Item = Cell> {
        self.cells_near_robot(-self.filter.robot_shape.footprint_padding)
    }

    pub fn cells_under_padded_robot(&self) -> impl Iterator<Item = Cell> {
        self.cells_near_robot(0.0)
    }

    /// The cells whose centres are within `max_distance_m` of the padded robot. There are none if
    /// the layer's footprint clearing is disabled.
    fn cells_near_robot(&self, max_distance_m: f64) -> impl Iterator<Item = Cell> {
        let geometry = self.geometry;
        let filter = &self.filter;
        let radius_m = filter.robot_shape.circumscribed_radius();
        let radius_cells = (radius_m / geometry.resolution()).ceil() as usize;
        let area = match geometry.cell_at(filter.observation.robot.position()) {
            Some(robot_cell) if filter.layer.clears_footprint => {
                Some(Rect::of(robot_cell).grown(radius_cells, geometry.bounds()))
            }
            _ => None,
        };
        area.into_iter().flat_map(Rect::cells).filter(move |cell| {
            filter.distance_to_padded_robot(geometry.world_point(cell.centre())) <= max_distance_m
        })
    }
}

/// A sector that has no ray gets a zero vector.
fn longest_in_each_sector(rays: &[Vector2<f32>]) -> Vec<Vector2<f32>> {
    let mut longest = vec![Vector2::zeros(); SECTORS];
    for &ray in rays {
        let so_far = &mut longest[sector_of(ray)];
        if ray.norm_squared() > so_far.norm_squared() {
            *so_far = ray;
        }
    }
    longest
}
