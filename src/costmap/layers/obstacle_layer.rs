//! Nav2's `ObstacleLayer`. It has no voxels, so a ray that ends within the marking heights clears
//! every cell that it crosses. A cloud whose ground is removed clears only at a mark's height.

use std::cell::LazyCell;

use super::marks::{Evidence, Marks};
use super::ray_fan::{LOW_RAY_HEIGHT_M, RayFan};
use super::raytracer::Raytracer;
use crate::grid::Cell;

/// A cloud whose ground is removed clears a mark only with a ray that passes between these
/// distances below the mark's lowest hit. A lower ray may have passed under a table, and a higher
/// one over a box.
const MIN_PASS_BELOW_M: f32 = 0.02;
const MAX_PASS_BELOW_M: f32 = 0.15;
/// The very ray that made a mark passes the centre of its cell up to this far above the hit.
const SAME_RAY_M: f32 = 0.05;

pub(super) fn observe(
    marks: &mut Marks,
    raytracer: &Raytracer,
    may_have_mark: impl Fn(Cell) -> bool,
) {
    // Marking comes first. A new mark is in sight, so the neighbouring rays do not clear it.
    mark_hits(marks, raytracer);
    let source = raytracer.filter.source;
    if source.clearing && source.removes_ground {
        clear_at_heights_of_marks(marks, raytracer);
    } else {
        clear_crossed_cells(marks, raytracer, may_have_mark);
    }
}

fn clear_crossed_cells(
    marks: &mut Marks,
    raytracer: &Raytracer,
    may_have_mark: impl Fn(Cell) -> bool,
) {
    let occlusion = LazyCell::new(|| raytracer.occlusion(|_| true));
    for ray in raytracer.clearing_rays(0.0) {
        raytracer.trace(ray, |cell| {
            if may_have_mark(cell)
                && marks.has_clearable_mark(cell)
                && !raytracer.is_occluded(cell, &occlusion)
            {
                marks.clear_cell(cell);
            }
        });
    }
}

fn mark_hits(marks: &mut Marks, raytracer: &Raytracer) {
    let observation = raytracer.filter.observation;
    for hit in raytracer.filter.obstacle_hits() {
        let Some(cell) = raytracer.cell_of(hit) else {
            continue;
        };
        let height_m = observation.height_of(hit);
        marks.add_hit(cell, observation.end_of(hit), height_m, |_, _| {
            (Evidence::Hit, true)
        });
    }
}

fn clear_at_heights_of_marks(marks: &mut Marks, raytracer: &Raytracer) {
    let occlusion = LazyCell::new(|| raytracer.occlusion(|_| true));
    let sensor_height_m = raytracer.filter.observation.origin.z as f32;
    let fan = LazyCell::new(|| RayFan::new(raytracer));
    let mut cleared = Vec::new();
    for (cell, mark) in marks.iter() {
        let lowest_m = mark.heights.lowest_m;
        if raytracer.can_reach(cell)
            && !marks.is_in_sight(mark)
            && !raytracer.is_occluded(cell, &occlusion)
        {
            let highest_m = if marks.is_missed_from_same_place(mark) {
                lowest_m + SAME_RAY_M
            } else {
                (lowest_m - MIN_PASS_BELOW_M).max(LOW_RAY_HEIGHT_M)
            };
            let heights = lowest_m - MAX_PASS_BELOW_M..=highest_m;
            let mut ray_heights = fan.heights_in(cell);
            if ray_heights.any(|ray_m| heights.contains(&(sensor_height_m + ray_m))) {
                cleared.push(cell);
            }
        }
    }
    for cell in cleared {
        marks.clear_cell(cell);
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector3;

    use super::*;
    use crate::costmap::{HitFilter, Observation};
    use crate::grid::{Geometry, Pose};
    use crate::params::Params;

    /// Adds a scan from a sensor at `[x, y]`. The hits and the misses are relative to the sensor.
    fn scan(
        marks: &mut Marks,
        source: usize,
        [x, y]: [f64; 2],
        hits: &[[f32; 2]],
        misses: &[[f32; 2]],
    ) {
        let to_ray = |&[x, y]: &[f32; 2]| Vector3::new(x, y, 0.0);
        let observation = Observation {
            source,
            origin: [x, y, 0.2].into(),
            robot: Pose::new(x, y, 0.0),
            hits: hits.iter().map(to_ray).collect(),
            misses: misses.iter().map(to_ray).collect(),
            ..Observation::default()
        };
        let geometry = Geometry::new(200, 200, 0.05, Pose::default()).unwrap();
        let mut params = Params::default();
        params.set("scan_topics", "front rear").unwrap();
        let raytracer = Raytracer::new(HitFilter::new(&observation, &params), &geometry);
        marks.begin_observation(&raytracer.filter);
        observe(marks, &raytracer, |_| true);
    }

    fn one_mark() -> Marks {
        let mut marks = Marks::default();
        scan(&mut marks, 0, [4.025, 5.025], &[[1.0, 0.0]], &[]);
        assert_eq!(marks.cells().collect::<Vec<_>>(), [Cell::new(100, 100)]);
        marks
    }

    #[test]
    fn a_mark_stays_while_a_ray_beside_it_ends_in_front_of_it() {
        for (hits, remaining) in [(&[[0.01, 1.2]][..], true), (&[], false)] {
            let mut marks = one_mark();
            scan(&mut marks, 0, [5.025, 3.025], hits, &[[0.0, 3.0]]);
            assert_eq!(
                marks.cells().any(|cell| cell == Cell::new(100, 100)),
                remaining
            );
        }
    }

    #[test]
    fn a_hit_beyond_the_marking_range_protects_the_marks_just_in_front_of_it() {
        for (range, remaining) in [(2.8, 1), (2.9, 1), (3.0, 0)] {
            let mut marks = one_mark();
            scan(&mut marks, 0, [2.225, 5.025], &[[range, 0.0]], &[]);
            assert_eq!(marks.cells().count(), remaining, "at {range}");
        }
    }

    #[test]
    fn one_sensor_does_not_clear_what_another_sees() {
        let mut marks = one_mark();
        scan(&mut marks, 1, [4.025, 5.025], &[], &[[3.0, 0.0]]);
        assert_eq!(marks.cells().count(), 1);
    }
}
