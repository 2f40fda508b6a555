//! Nav2's `ObstacleLayer`. It has no heights, so any ray that crosses a cell clears it.

use std::cell::LazyCell;

use super::marks::{Evidence, Marks};
use super::raytracer::Raytracer;
use crate::grid::Cell;

pub(super) fn observe(
    marks: &mut Marks,
    raytracer: &Raytracer,
    may_have_mark: impl Fn(Cell) -> bool,
) {
    // Marking comes first. A new mark is in sight, so the neighbouring rays do not clear it.
    for point in raytracer.filter.marked_points() {
        if let Some(cell) = raytracer.geometry.cell_at(point) {
            marks.add_hit(cell, point, |_, _| (Evidence::Hit, true));
        }
    }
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
