//! A layer with no heights, as Nav2's `ObstacleLayer`: any ray that crosses a cell clears it.

use std::cell::LazyCell;

use super::marks::{Evidence, Marks};
use super::raytracer::Raytracer;
use crate::grid::Cell;

/// `has_mark` is a quicker first answer than the hash map's, for the many cells under the rays.
pub(super) fn observe(marks: &mut Marks, view: &Raytracer, has_mark: impl Fn(Cell) -> bool) {
    // Marking comes first, so that no ray clears the hit of the ray beside it.
    for place in view.marking.places() {
        if let Some(cell) = view.geometry.cell_at(place) {
            marks.hit(cell, place, |_, _| (Evidence::Hit, true));
        }
    }
    let shadows = LazyCell::new(|| view.shadows(|_| true));
    for ray in view.free_rays(0.0) {
        view.cross(ray, |cell| {
            let is_old = || marks.get(cell).is_some_and(|mark| !marks.is_in_sight(mark));
            if has_mark(cell) && is_old() && !view.is_in(&shadows, cell) {
                marks.clear_cell(cell);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::costmap::{HitFilter, Observation};
    use crate::grid::{Geometry, Pose};
    use crate::params::Params;

    /// Looks from a place at the hits, and along the misses.
    fn look(
        marks: &mut Marks,
        source: usize,
        from: [f64; 2],
        hits: &[[f32; 2]],
        misses: &[[f32; 2]],
    ) {
        let rays = |ends: &[[f32; 2]]| {
            ends.iter()
                .map(|&[x, y]| nalgebra::Vector3::new(x, y, 0.0))
                .collect()
        };
        let (origin, robot) = (
            [from[0], from[1], 0.2].into(),
            Pose::new(from[0], from[1], 0.0),
        );
        let seen = Observation {
            source,
            origin,
            robot,
            hits: rays(hits),
            misses: rays(misses),
            ..Observation::default()
        };
        let (geometry, mut params) = (
            Geometry::new(200, 200, 0.05, Pose::default()).unwrap(),
            Params::default(),
        );
        params.set("scan_topics", "front rear").unwrap();
        let view = Raytracer::new(HitFilter::new(&seen, &params), &geometry);
        marks.begin(&view.marking);
        observe(marks, &view, |_| true);
    }

    fn one_mark() -> Marks {
        let mut marks = Marks::default();
        look(&mut marks, 0, [4.025, 5.025], &[[1.0, 0.0]], &[]);
        assert_eq!(marks.cells().collect::<Vec<_>>(), [Cell::new(100, 100)]);
        marks
    }

    #[test]
    fn a_face_that_is_seen_edge_on_stays_until_every_ray_gets_past() {
        for (hits, left) in [(&[[0.01, 1.2]][..], true), (&[], false)] {
            let mut marks = one_mark();
            look(&mut marks, 0, [5.025, 3.025], hits, &[[0.0, 3.0]]);
            assert_eq!(marks.cells().any(|cell| cell == Cell::new(100, 100)), left);
        }
    }

    #[test]
    fn a_hit_too_far_to_mark_shields_the_cells_that_noise_could_have_put_it_in() {
        for (range, left) in [(2.8, 1), (2.9, 1), (3.0, 0)] {
            let mut marks = one_mark();
            look(&mut marks, 0, [2.225, 5.025], &[[range, 0.0]], &[]);
            assert_eq!(marks.cells().count(), left, "at {range}");
        }
    }

    #[test]
    fn one_sensor_does_not_clear_what_another_sees() {
        let mut marks = one_mark();
        look(&mut marks, 1, [4.025, 5.025], &[], &[[3.0, 0.0]]);
        assert_eq!(marks.cells().count(), 1);
    }
}
