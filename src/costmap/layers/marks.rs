//! The marks of one sensor layer: where they are, which source saw them, and how long ago.
//!
//! A mark is a cell in which a sensor has seen something. All kinds of sensor layer store their
//! marks here. They differ in the `Evidence` that they keep for each.

use nalgebra::{UnitQuaternion, Vector3};
use rustc_hash::FxHashMap;

use super::hit_filter::HitFilter;
use crate::costmap::perception::hit_heights::HitHeights;
use crate::grid::{Cell, Geometry, Point};

/// A sensor that sends nothing for this many seconds counts as silent.
pub(crate) const SENSOR_SILENCE: f64 = 2.0;
/// A sensor within this many metres of where it made a mark counts as not having moved.
const SAME_PLACE_M: f64 = 0.03;
/// A sensor within this many radians of its earlier orientation counts as not having turned.
const SAME_ORIENTATION_RAD: f32 = 0.05;
/// A sensor that has not moved must miss the mark for this many seconds before the mark counts as gone.
const MIN_MISSED_S: f64 = 1.0;
/// A cloud's mark that no 2D lidar can see is *protected* if it is within this many metres of the
/// robot, and was seen within this many seconds. It is then neither cleared on request nor
/// forgotten, because the robot could reach it before it sees it again.
const PROTECTED_DISTANCE_M: f64 = 2.0;
const PROTECTED_AGE_S: f64 = 120.0;
/// If a source's time goes back by more than this many seconds, the clock has been reset.
const MIN_CLOCK_RESET_S: f64 = 1.0;

/// The marks that a request to clear leaves. The numbers are the indices of sources.
#[derive(Default)]
pub struct KeptMarks {
    /// These sources keep the marks of their latest observation.
    pub latest_of: Vec<usize>,
    /// These keep their marks near the robot that no 2D lidar can see.
    pub protected_of: Vec<usize>,
}

/// What a layer knows about a marked cell.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Evidence {
    /// An obstacle layer knows only that the cell was hit.
    Hit,
    /// A voxel layer has one bit for each voxel of the cell's column.
    Voxels {
        all: u64,
        /// The voxels that were hit by the last observation that marked the cell.
        latest: u64,
    },
    /// A spatio-temporal voxel layer knows when each voxel was last hit.
    TimedVoxels(Vec<TimedVoxel>),
    /// A range layer has the probability that the cell is occupied.
    Probability(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TimedVoxel {
    /// The voxel's index along the z axis.
    pub level: i32,
    pub hit_time_s: f64,
}

/// What is left of a mark after some of its evidence has been taken away.
#[derive(Clone, Copy)]
pub(super) enum Remainder {
    Nothing,
    Mark { is_lethal: bool },
}

#[derive(Clone)]
pub(super) struct Mark {
    pub evidence: Evidence,
    /// Whether the evidence is strong enough to make the cell an obstacle.
    pub is_lethal: bool,
    /// The source that marked the cell last.
    pub source: usize,
    /// The exact position of the hit. With it, the mark does not drift when the grid moves.
    position: Point,
    /// The value of that source's `active_time_s` when it marked the cell.
    seen_at_s: f64,
    /// The number of the observation that marked the cell last.
    observation: u64,
    /// Where that source was then.
    pub seen_from: Point,
    /// The source's orientation then.
    seen_with: UnitQuaternion<f32>,
    /// The heights of that observation's hits in the cell.
    pub heights: HitHeights,
    /// Whether that observation was a cloud, and showed an obstacle that is above or below the
    /// plane of every 2D lidar, such as a pallet or a table top.
    /// It becomes false once that source has had the same view, with nothing in the way and no hit.
    may_be_protected: bool,
    /// Whether that observation was a cloud, and showed a tall obstacle that stands on the floor.
    pub stands_on_floor: bool,
    /// The least height at which any cloud has shown something here that is not joined to the
    /// floor, such as a table top. It is infinite if none has.
    pub overhang_from_m: f32,
    /// `None` until that source has had a reading of 0 in the mark's direction.
    zeros: Option<RunOfZeros>,
}

/// Consecutive observations that had a reading of 0 in the direction of a mark.
#[derive(Clone, Copy)]
struct RunOfZeros {
    /// The source's `active_time_s` at the first of them.
    began_at_s: f64,
    last_observation: u64,
}

#[derive(Default)]
struct SourceState {
    last_time_s: f64,
    last_observation: u64,
    /// The number of the source's observation before the last.
    previous_observation: u64,
    /// Where the robot was at the last observation, and how far it reaches from there, in metres.
    robot: Point,
    robot_radius_m: f64,
    /// The sensor's position and orientation then.
    sensor: Point,
    orientation: UnitQuaternion<f32>,
    /// The parameter `observation_persistence`.
    persistence_s: f64,
    /// A clock that stops while the sensor is silent, so that its marks do not expire meanwhile.
    active_time_s: f64,
}

impl SourceState {
    /// Whether the mark comes from the source's last observation, or from within its persistence.
    fn has_just_seen(&self, mark: &Mark) -> bool {
        mark.observation == self.last_observation
            || self.active_time_s - mark.seen_at_s < self.persistence_s
    }

    /// Whether the sensor is where it made the mark, and has not hit it for a while.
    fn has_missed_from_same_place(&self, mark: &Mark) -> bool {
        mark.seen_from.distance(self.sensor) <= SAME_PLACE_M
            && self.active_time_s - mark.seen_at_s >= MIN_MISSED_S
    }

    /// Whether the mark may be protected, and the source has lately seen it near the robot.
    fn protects(&self, mark: &Mark) -> bool {
        mark.may_be_protected
            && self.active_time_s - mark.seen_at_s < PROTECTED_AGE_S
            && mark.position.distance(self.robot) < self.robot_radius_m + PROTECTED_DISTANCE_M
    }
}

#[derive(Default)]
pub(super) struct Marks {
    /// The cells that have gained or lost a mark, or whose mark has changed its `is_lethal`.
    pub changed_cells: Vec<Cell>,
    /// This kind of map iterates in the same order in every run, so missions can be replayed.
    by_cell: FxHashMap<Cell, Mark>,
    /// When the grid moves, two marks can fall into one cell. The one that loses is kept here,
    /// because the next move may separate them again.
    displaced: Vec<(Cell, Mark)>,
    /// The value of `observation_count` when the grid last moved.
    observation_count_at_move: u64,
    sources: FxHashMap<usize, SourceState>,
    observation_count: u64,
    /// The source and the time of the observation that is being processed.
    current_source: usize,
    current_time_s: f64,
    /// The cells that this observation has marked.
    current_cells: Vec<Cell>,
}

impl Marks {
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.by_cell.keys().copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Cell, &Mark)> {
        self.by_cell.iter().map(|(&cell, mark)| (cell, mark))
    }

    pub fn get(&self, cell: Cell) -> Option<&Mark> {
        self.by_cell.get(&cell)
    }

    /// The marks of a cell and of its eight neighbours.
    pub fn around(&self, cell: Cell) -> impl Iterator<Item = &Mark> {
        let cells = (-1..=1).flat_map(move |dy| (-1..=1).map(move |dx| cell.shifted(dx, dy)));
        cells.filter_map(|cell| self.get(cell))
    }

    /// Must be called once for each observation, before it changes any mark.
    pub fn begin_observation(&mut self, filter: &HitFilter) {
        self.current_cells.clear();
        self.observation_count += 1;
        self.current_source = filter.observation.source;
        self.current_time_s = filter.observation.time;
        let source = self.sources.entry(self.current_source).or_default();
        let gap_s = self.current_time_s - source.last_time_s;
        if (0.0..=SENSOR_SILENCE).contains(&gap_s) {
            source.active_time_s += gap_s;
        }
        source.last_time_s = self.current_time_s;
        source.previous_observation = source.last_observation;
        source.last_observation = self.observation_count;
        source.persistence_s = filter.source.persistence;
        source.robot = filter.observation.robot.position();
        source.orientation = filter.observation.map_from_sensor;
        source.sensor = filter.observation.end_of(Vector3::zeros());
        source.robot_radius_m = filter.robot_shape.circumscribed_radius();
        if gap_s < -MIN_CLOCK_RESET_S {
            self.remove_marks_from_before_reset();
        }
    }

    /// After a reset of the clock, removes the current source's marks, except the protected ones. A
    /// simulator may have put the robot anywhere, so only a new observation shows which those are.
    /// Timed voxels are always removed, because their times are now in the future.
    fn remove_marks_from_before_reset(&mut self) {
        let current_source = self.current_source;
        self.remove_if(|mark, source| {
            let is_timed = matches!(mark.evidence, Evidence::TimedVoxels(_));
            mark.source == current_source && (is_timed || !source.protects(mark))
        });
    }

    /// Marks a cell for a hit that is `height_m` above the floor. `update` is given the cell's old
    /// evidence, and whether the current observation has already hit the cell. It returns
    /// the new evidence, and whether that is lethal.
    pub fn add_hit(
        &mut self,
        cell: Cell,
        position: Point,
        height_m: f64,
        update: impl FnOnce(Option<Evidence>, bool) -> (Evidence, bool),
    ) {
        let old = self.by_cell.remove(&cell);
        let was_lethal = old.as_ref().map(|old| old.is_lethal);
        let is_already_hit = old
            .as_ref()
            .is_some_and(|old| old.observation == self.observation_count);
        let source = &self.sources[&self.current_source];
        let overhang_from_m = old
            .as_ref()
            .map_or(f32::INFINITY, |old| old.overhang_from_m);
        let mut heights = HitHeights::of_one_hit(height_m);
        match &old {
            Some(old) if is_already_hit => heights = heights.joined_with(old.heights),
            _ => self.current_cells.push(cell),
        }
        let (evidence, is_lethal) = update(old.map(|old| old.evidence), is_already_hit);
        let mark = Mark {
            evidence,
            is_lethal,
            source: self.current_source,
            position,
            seen_at_s: source.active_time_s,
            observation: self.observation_count,
            seen_from: source.sensor,
            seen_with: source.orientation,
            heights,
            may_be_protected: false,
            stands_on_floor: false,
            overhang_from_m,
            zeros: None,
        };
        self.by_cell.insert(cell, mark);
        if was_lethal != Some(is_lethal) {
            self.changed_cells.push(cell);
        }
    }

    /// Finds out which of the marks that a cloud has just made stand on the floor, and which are
    /// hidden from 2D lidars at these heights above the floor. Noise spreads the hits on one surface
    /// over neighbouring cells, so each cell is judged together with its neighbours.
    pub fn classify_new_marks(&mut self, lidar_heights_m: &[f32]) {
        for &cell in &self.current_cells {
            let heights = self
                .around(cell)
                .filter(|mark| mark.observation == self.observation_count)
                .map(|mark| mark.heights)
                .reduce(HitHeights::joined_with);
            if let Some(heights) = heights
                && let Some(mark) = self.by_cell.get_mut(&cell)
            {
                let mut lidars = lidar_heights_m.iter();
                mark.may_be_protected = !lidars.any(|&height_m| heights.has_surface_at(height_m));
                let standing_height_m = heights.standing_height_m();
                mark.stands_on_floor = standing_height_m.is_some();
                let overhang_from_m = mark
                    .heights
                    .first_hit_above_m(standing_height_m.unwrap_or(0.0));
                mark.overhang_from_m = mark.overhang_from_m.min(overhang_from_m);
            }
        }
    }

    /// Finds the marks that the current source made with the view that it has now, and has not hit
    /// for a while. Their obstacles have probably gone, even if no ray could show that.
    pub fn note_marks_missed_in_plain_view(&mut self, is_occluded: impl Fn(Cell) -> bool) {
        let source = &self.sources[&self.current_source];
        for (&cell, mark) in &mut self.by_cell {
            if mark.source == self.current_source
                && source.protects(mark)
                && source.has_missed_from_same_place(mark)
                && source.orientation.angle_to(&mark.seen_with) <= SAME_ORIENTATION_RAD
            {
                mark.may_be_protected = is_occluded(cell);
            }
        }
    }

    /// Lets `update` take evidence away from a cell's mark, if it has one.
    pub fn weaken(&mut self, cell: Cell, update: impl FnOnce(&mut Evidence) -> Remainder) {
        let Some(mark) = self.by_cell.get_mut(&cell) else {
            return;
        };
        match update(&mut mark.evidence) {
            Remainder::Mark { is_lethal } if is_lethal == mark.is_lethal => return,
            Remainder::Mark { is_lethal } => mark.is_lethal = is_lethal,
            Remainder::Nothing => {
                self.by_cell.remove(&cell);
            }
        }
        self.changed_cells.push(cell);
    }

    /// Whether a sensor that is not silent sees the mark now. Such a mark is never cleared, not
    /// even by another sensor whose rays pass above the obstacle.
    pub fn is_in_sight(&self, mark: &Mark) -> bool {
        let source = &self.sources[&mark.source];
        // The silence is negative for a source that has not been heard since a reset of the clock.
        let silence_s = self.current_time_s - source.last_time_s;
        source.has_just_seen(mark) && (-MIN_CLOCK_RESET_S..=SENSOR_SILENCE).contains(&silence_s)
    }

    /// Whether the current source made this mark from where it is now, and has since looked for a
    /// while without hitting it. Its rays are then the same, so they cannot have passed over it.
    pub fn is_missed_from_same_place(&self, mark: &Mark) -> bool {
        mark.source == self.current_source
            && self.sources[&mark.source].has_missed_from_same_place(mark)
    }

    /// Whether a cell has a mark that no sensor sees now.
    pub fn has_clearable_mark(&self, cell: Cell) -> bool {
        self.get(cell).is_some_and(|mark| !self.is_in_sight(mark))
    }

    /// Removes a cell's mark, unless it is in sight.
    pub fn clear_cell(&mut self, cell: Cell) {
        if self.has_clearable_mark(cell) {
            self.weaken(cell, |_| Remainder::Nothing);
        }
    }

    /// Records that the current observation has a reading of 0 in the direction of a cell's mark.
    /// Returns for how many seconds every observation of this source has had one.
    pub fn record_zero_reading(&mut self, cell: Cell) -> f64 {
        let source = &self.sources[&self.current_source];
        let Some(mark) = self.by_cell.get_mut(&cell) else {
            return 0.0;
        };
        let began_at_s = match mark.zeros {
            Some(run) if run.last_observation == source.previous_observation => run.began_at_s,
            _ => source.active_time_s,
        };
        mark.zeros = Some(RunOfZeros {
            began_at_s,
            last_observation: source.last_observation,
        });
        source.active_time_s - began_at_s
    }

    /// Removes the marks that their source has not seen for `age_s` seconds of its active time,
    /// except for the protected ones.
    pub fn forget(&mut self, age_s: f64) {
        self.remove_if(|mark, source| {
            source.active_time_s - mark.seen_at_s > age_s && !source.protects(mark)
        });
    }

    /// Removes the marks at the chosen points, except for those that `kept` names.
    pub fn clear(&mut self, is_chosen: impl Fn(Point) -> bool, kept: &KeptMarks) {
        self.remove_if(|mark, source| {
            let must_stay = (kept.latest_of.contains(&mark.source) && source.has_just_seen(mark))
                || (kept.protected_of.contains(&mark.source) && source.protects(mark));
            !must_stay && is_chosen(mark.position)
        });
    }

    /// Removes the marks at the chosen points, except for those that their source has just seen.
    pub fn remove_outdated(&mut self, is_chosen: impl Fn(Point) -> bool) {
        self.remove_if(|mark, source| is_chosen(mark.position) && !source.has_just_seen(mark));
    }

    /// `should_remove` is given each mark, with the state of the source that made it.
    fn remove_if(&mut self, should_remove: impl Fn(&Mark, &SourceState) -> bool) {
        let removed = self
            .by_cell
            .extract_if(|_, mark| should_remove(mark, &self.sources[&mark.source]));
        self.changed_cells.extend(removed.map(|(cell, _)| cell));
    }

    /// Moves each mark to the point that `new_position` gives for it, or removes it for `None`.
    pub fn relocate(&mut self, new_position: impl Fn(Point) -> Option<Point>, geometry: &Geometry) {
        let mut changed_cells = std::mem::take(&mut self.changed_cells);
        changed_cells.extend(self.cells());
        self.displaced.clear();
        self.by_cell.retain(|_, mark| {
            let Some(position) = new_position(mark.position) else {
                return false;
            };
            mark.position = position;
            mark.seen_from = new_position(mark.seen_from).unwrap_or(mark.seen_from);
            true
        });
        self.move_to(geometry);
        changed_cells.extend(self.cells());
        self.changed_cells = changed_cells;
    }

    /// Keeps the marks where they are in the world when the grid moves or grows.
    pub fn move_to(&mut self, geometry: &Geometry) {
        let old_marks = std::mem::take(&mut self.by_cell);
        let mut marks = std::mem::take(&mut self.displaced);
        // A displaced mark is outdated if its cell has been cleared or seen again since that move.
        marks.retain(|(cell, _)| {
            old_marks
                .get(cell)
                .is_some_and(|mark| mark.observation <= self.observation_count_at_move)
        });
        marks.extend(old_marks);
        // The mark that is inserted last wins its cell, so lethal and recent marks go last.
        marks.sort_by_key(|(_, mark)| (mark.is_lethal, mark.observation));
        for (_, mark) in marks {
            if let Some(cell) = geometry.cell_at(mark.position)
                && let Some(loser) = self.by_cell.insert(cell, mark)
            {
                self.displaced.push((cell, loser));
            }
        }
        self.observation_count_at_move = self.observation_count;
        self.changed_cells.clear();
    }
}
