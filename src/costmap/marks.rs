//! The marks that observations leave.

use std::cell::LazyCell;

use nalgebra::Vector3;
use rustc_hash::FxHashMap;

use super::observation::{Marking, Observation};
use super::shadows::Shadows;
use crate::grid::{Cell, Geometry, Point, Rect, walk};
use crate::params::{Body, SensorSettings};

/// A sensor that sends nothing for this many seconds has fallen silent.
pub(crate) const SENSOR_SILENCE: f64 = 2.0;
/// A hit that is too far or too near to mark cannot restore what noise lets its own ray erase.
/// So it shields the marks this many cells in front of it.
const SHIELDED_CELLS: f32 = 3.0;

/// The cells that gained (true) or lost (false) a mark.
pub(super) type Changes = Vec<(Cell, bool)>;

#[derive(Clone, Copy)]
struct Mark {
    /// The hit itself, so that the mark does not drift when the grid moves under it.
    place: Point,
    source: usize,
    /// On that source's `alive_for` clock.
    seen_at: f64,
    observation: u64,
}

#[derive(Default)]
struct Source {
    last_time: f64,
    last_observation: u64,
    /// Stands still while the sensor is silent, so that its marks do not expire unseen.
    alive_for: f64,
}

#[derive(Default)]
pub(super) struct Marks {
    /// Its order is the same in every run, so that a mission can be replayed.
    by_cell: FxHashMap<Cell, Mark>,
    /// Marks that a move of the grid put in a cell with another. The next move may part them again.
    crowded: Vec<(Cell, Mark)>,
    /// The count of observations at that move.
    moved_at: u64,
    sources: FxHashMap<usize, Source>,
    observations: u64,
}

impl Marks {
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.by_cell.keys().copied()
    }

    /// `is_marked` is a quicker answer than the hash map's, for the many cells under the rays.
    pub fn observe(
        &mut self,
        seen: &Observation,
        geometry: &Geometry,
        (settings, body): (&SensorSettings, &Body),
        is_marked: impl Fn(Cell) -> bool,
    ) -> Changes {
        let marking = Marking::new(seen, settings, body);
        // Marking comes first, so that no ray clears the hit of the ray beside it.
        let mut changes = self.mark(seen, &marking, geometry);

        let cell_size = geometry.resolution() as f32;
        let shadows = LazyCell::new(|| {
            let early_by = |hit| if marking.marks(hit) { 0.0 } else { SHIELDED_CELLS * cell_size };
            let hits = seen.hits.iter().filter(|&&hit| marking.is_within_heights(hit));
            Shadows::cast_by(hits.map(|&hit| (hit.xy(), early_by(hit))))
        });
        let is_in_shadow = |cell: Cell| {
            let centre = geometry.world_point(cell.centre());
            shadows.touch(
                [(centre.x - seen.origin.x) as f32, (centre.y - seen.origin.y) as f32].into(),
                cell_size,
            )
        };
        let mut clear = |cell: Cell, is_hidden: &dyn Fn(Cell) -> bool| {
            if self.by_cell.get(&cell).is_some_and(|mark| !self.is_in_sight(mark, seen.time))
                && !is_hidden(cell)
            {
                self.by_cell.remove(&cell);
                changes.push((cell, false));
            }
        };

        let eye = geometry.grid_point(seen.end_of(Vector3::zeros()));
        let eye_is_within_heights = marking.is_within_heights(Vector3::zeros());
        for ray in seen.hits.iter().chain(&seen.misses) {
            let ray = ray.cap_magnitude(settings.raytrace_max_range as f32);
            if eye_is_within_heights || marking.is_within_heights(ray) {
                walk(eye, geometry.grid_point(seen.end_of(ray)), |cell, _| {
                    if geometry.contains(cell) && is_marked(cell) {
                        clear(cell, &is_in_shadow);
                    }
                    true
                });
            }
        }
        if let Some(centre) = geometry.cell_at(seen.robot.position()) {
            let reach = (body.circumscribed_radius() / geometry.resolution()).ceil() as usize;
            for cell in Rect::of(centre).grown(reach, geometry.bounds()).cells() {
                if is_marked(cell) && marking.is_under_robot(geometry.world_point(cell.centre())) {
                    clear(cell, &|_| false);
                }
            }
        }
        changes
    }

    fn mark(&mut self, seen: &Observation, marking: &Marking, geometry: &Geometry) -> Changes {
        self.observations += 1;
        let source = self.sources.entry(seen.source).or_default();
        let gap = seen.time - std::mem::replace(&mut source.last_time, seen.time);
        if (0.0..=SENSOR_SILENCE).contains(&gap) {
            source.alive_for += gap;
        }
        source.last_observation = self.observations;
        let (seen_at, observation) = (source.alive_for, self.observations);
        let mark = |place| {
            let cell = geometry.cell_at(place)?;
            let old = self.by_cell.insert(cell, Mark { place, source: seen.source, seen_at, observation });
            old.is_none().then_some((cell, true))
        };
        marking.places().filter_map(mark).collect()
    }

    /// What a live sensor sees now stays, even if another looks over it.
    fn is_in_sight(&self, mark: &Mark, now: f64) -> bool {
        let source = &self.sources[&mark.source];
        mark.observation == source.last_observation && now - source.last_time <= SENSOR_SILENCE
    }

    /// Removes the marks that have not been seen for that long while their sensor was alive.
    pub fn forget(&mut self, unseen_for: f64) -> Changes {
        let is_old = |mark: &Mark| self.sources[&mark.source].alive_for - mark.seen_at > unseen_for;
        self.by_cell.extract_if(|_, mark| is_old(mark)).map(|(cell, _)| (cell, false)).collect()
    }

    /// Removes the marks at the chosen places, but not what the `live` sources last saw.
    pub fn clear(&mut self, chosen: impl Fn(Point) -> bool, live: &[usize]) -> Changes {
        let is_spared = |mark: &Mark| {
            live.contains(&mark.source) && mark.observation == self.sources[&mark.source].last_observation
        };
        let cleared = self.by_cell.extract_if(|_, mark| chosen(mark.place) && !is_spared(mark));
        cleared.map(|(cell, _)| (cell, false)).collect()
    }

    /// Keeps the marks where they are in the world when the map moves or grows.
    pub fn move_to(&mut self, geometry: &Geometry) {
        let old = std::mem::take(&mut self.by_cell);
        // Where a cell has since been cleared or seen again, what was crowded out of it is outdated.
        let is_unchanged = |cell: &Cell| old.get(cell).is_some_and(|mark| mark.observation <= self.moved_at);
        let crowded = std::mem::take(&mut self.crowded).into_iter().filter(|(cell, _)| is_unchanged(cell));
        for mark in crowded.map(|(_, mark)| mark).chain(old.values().copied()) {
            if let Some(cell) = geometry.cell_at(mark.place) {
                self.crowded.extend(self.by_cell.insert(cell, mark).map(|other| (cell, other)));
            }
        }
        self.moved_at = self.observations;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Pose;

    /// Looks from a place at the hits, and along the misses.
    fn look(marks: &mut Marks, source: usize, from: [f64; 2], hits: &[[f32; 2]], misses: &[[f32; 2]]) {
        let rays = |ends: &[[f32; 2]]| ends.iter().map(|&[x, y]| Vector3::new(x, y, 0.0)).collect();
        let (origin, robot) = ([from[0], from[1], 0.2].into(), Pose::new(from[0], from[1], 0.0));
        let seen = Observation { source, time: 0.0, origin, robot, hits: rays(hits), misses: rays(misses) };
        let geometry = Geometry::new(200, 200, 0.05, Pose::default()).unwrap();
        marks.observe(&seen, &geometry, (&SensorSettings::default(), &Body::default()), |_| true);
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
