//! The marks of one layer, of whatever kind: where they are, how old, and who saw them.

use rustc_hash::FxHashMap;

use super::hit_filter::HitFilter;
use crate::grid::{Cell, Geometry, Point};

/// A sensor that sends nothing for this many seconds has fallen silent.
pub(crate) const SENSOR_SILENCE: f64 = 2.0;

/// What a kind of layer keeps for a cell.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Evidence {
    Hit,
    /// A bit for each marked voxel, and for those of the mark's latest observation.
    Voxel {
        all: u64,
        latest: u64,
    },
    /// The level of each marked voxel, and the time of its last hit.
    Timed(Vec<(i32, f64)>),
    Probability(f64),
}

#[derive(Clone)]
pub(super) struct Mark {
    pub evidence: Evidence,
    pub is_lethal: bool,
    /// The hit itself, so that the mark does not drift when the grid moves under it.
    place: Point,
    pub source: usize,
    /// On that source's `alive_for` clock.
    seen_at: f64,
    observation: u64,
}

#[derive(Default)]
struct Source {
    last_time: f64,
    last_observation: u64,
    persistence: f64,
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
    /// The source and the time of the latest.
    current: (usize, f64),
    /// The cells that have gained or lost a mark, or whose mark has become lethal or ceased to be.
    pub touched: Vec<Cell>,
}

impl Marks {
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.by_cell.keys().copied()
    }

    pub fn get(&self, cell: Cell) -> Option<&Mark> {
        self.by_cell.get(&cell)
    }

    /// Starts on a new observation.
    pub fn begin(
        &mut self,
        HitFilter {
            seen,
            source: settings,
            ..
        }: &HitFilter,
    ) {
        (self.observations, self.current) = (self.observations + 1, (seen.source, seen.time));
        let source = self.sources.entry(seen.source).or_default();
        let gap = seen.time - std::mem::replace(&mut source.last_time, seen.time);
        if (0.0..=SENSOR_SILENCE).contains(&gap) {
            source.alive_for += gap;
        }
        (source.last_observation, source.persistence) = (self.observations, settings.persistence);
    }

    /// Notes a hit. `update` gets the old evidence and whether this observation has been here
    /// already, and gives the new evidence and whether that is lethal.
    pub fn hit(
        &mut self,
        cell: Cell,
        place: Point,
        update: impl FnOnce(Option<Evidence>, bool) -> (Evidence, bool),
    ) {
        let old = self.by_cell.remove(&cell);
        let (was_lethal, is_again) = (
            old.as_ref().map(|old| old.is_lethal),
            old.as_ref()
                .is_some_and(|old| old.observation == self.observations),
        );
        let ((evidence, is_lethal), source) = (
            update(old.map(|old| old.evidence), is_again),
            self.current.0,
        );
        let (seen_at, observation) = (self.sources[&source].alive_for, self.observations);
        self.by_cell.insert(
            cell,
            Mark {
                evidence,
                is_lethal,
                place,
                source,
                seen_at,
                observation,
            },
        );
        self.touched
            .extend((was_lethal != Some(is_lethal)).then_some(cell));
    }

    /// Takes evidence away from a mark. `update` says if it is still lethal, or nothing if it is gone.
    pub fn weaken(&mut self, cell: Cell, update: impl FnOnce(&mut Evidence) -> Option<bool>) {
        let Some(mark) = self.by_cell.get_mut(&cell) else {
            return;
        };
        let is_lethal = update(&mut mark.evidence);
        self.touched
            .extend((is_lethal != Some(mark.is_lethal)).then_some(cell));
        match is_lethal {
            Some(is_lethal) => mark.is_lethal = is_lethal,
            None => drop(self.by_cell.remove(&cell)),
        }
    }

    /// What a live sensor sees now stays, even if another looks over it.
    pub fn is_in_sight(&self, mark: &Mark) -> bool {
        let source = &self.sources[&mark.source];
        source.still_shows(mark) && self.current.1 - source.last_time <= SENSOR_SILENCE
    }

    /// Removes a mark unless it is in sight.
    pub fn clear_cell(&mut self, cell: Cell) {
        if self.get(cell).is_some_and(|mark| !self.is_in_sight(mark)) {
            self.weaken(cell, |_| None);
        }
    }

    /// Removes the marks that have not been seen for that long while their sensor was alive.
    pub fn forget(&mut self, unseen_for: f64) {
        let is_old = |mark: &Mark| self.sources[&mark.source].alive_for - mark.seen_at > unseen_for;
        self.touched.extend(
            self.by_cell
                .extract_if(|_, mark| is_old(mark))
                .map(|(cell, _)| cell),
        );
    }

    /// Removes the marks at the chosen places, but not what the `live` sources last saw.
    pub fn clear(&mut self, chosen: impl Fn(Point) -> bool, live: &[usize]) {
        let is_spared = |mark: &Mark| {
            live.contains(&mark.source) && self.sources[&mark.source].still_shows(mark)
        };
        let cleared = self
            .by_cell
            .extract_if(|_, mark| chosen(mark.place) && !is_spared(mark));
        self.touched.extend(cleared.map(|(cell, _)| cell));
    }

    /// Keeps the marks where they are in the world when the map moves or grows.
    pub fn move_to(&mut self, geometry: &Geometry) {
        let old = std::mem::take(&mut self.by_cell);
        // Where a cell has since been cleared or seen again, what was crowded out of it is outdated.
        let is_unchanged = |cell: &Cell| {
            old.get(cell)
                .is_some_and(|mark| mark.observation <= self.moved_at)
        };
        let mut marks = std::mem::take(&mut self.crowded);
        marks.retain(|(cell, _)| is_unchanged(cell));
        marks.extend(old);
        // Of two in one cell the later stays, so a lethal one must come last.
        marks.sort_by_key(|(_, mark)| (mark.is_lethal, mark.observation));
        for (_, mark) in marks {
            if let Some(cell) = geometry.cell_at(mark.place) {
                self.crowded
                    .extend(self.by_cell.insert(cell, mark).map(|other| (cell, other)));
            }
        }
        self.moved_at = self.observations;
        self.touched.clear();
    }
}

impl Source {
    /// Whether its last observation, or one within its persistence, made the mark.
    fn still_shows(&self, mark: &Mark) -> bool {
        mark.observation == self.last_observation
            || self.alive_for - mark.seen_at < self.persistence
    }
}
