//! Chooses the landmarks and fills their tables, with one run of Dijkstra's algorithm for each.
//!
//! Each landmark is placed far from the earlier ones (a variant of farthest-point selection), or at
//! an end of a one-way zone. The choice decides how tight the bounds are. They hold for any choice.

use rustc_hash::FxHashSet;

use super::dijkstra::Dijkstra;
use super::landmarks::TableDirection;
use super::tile_records::TileRecords;
use super::tile_sweep::UNREACHED;
use super::{Landmarks, Limits, StopReason};
use crate::costmap::CostFloor;
use crate::costmap::cost::{Graph, UndirectedGraph};
use crate::grid::Cell;
use crate::grid::tiles::{SIZE, SOUTH, Tile, Tiling, WEST, side_cell};

/// A connected component of fewer tiles gets no landmarks. A search in it takes only microseconds.
const MIN_COMPONENT_TILES: usize = 9;
/// The power to which a candidate's sum of distances is raised in its score. A bound is tight only
/// where the landmark lies beyond the goal or behind the start. So landmarks belong at the edge of
/// the map, where that sum is largest, and the sum counts for more than the least distance.
const DISTANCE_SUM_EXPONENT: i32 = 4;

impl Landmarks {
    /// Builds `count` tables. They serve later costmaps only if `graph` holds the static costs,
    /// raised by nothing but `floor`.
    /// Returns `None` if `count` is 0, or if the limits stop the work.
    pub fn build(graph: &Graph, floor: CostFloor, count: usize, limits: Limits) -> Option<Self> {
        if count == 0 {
            return None;
        }
        let mut landmarks = Self::empty(graph, floor, count);
        let mut dijkstra = Dijkstra::default();
        let undirected = graph.undirected();
        let reversed = graph.reversed();
        // No path joins two components, so each component has its own landmark in every table.
        let mut components = ComponentFinder::new(&undirected);
        while components.search_next(&mut dijkstra, limits).ok()? {
            let mut selector = LandmarkSelector::new(graph, dijkstra.records(), count);
            for table in 0..count {
                let direction = landmarks.direction_of(table);
                let search_graph = match direction {
                    TableDirection::ToLandmark => &reversed,
                    TableDirection::FromLandmark => graph,
                };
                dijkstra
                    .reach_all(search_graph, selector.landmark, limits)
                    .ok()?;
                for record in dijkstra.records().all() {
                    landmarks.store_distances(table, record);
                }
                selector.select_next(dijkstra.records(), direction);
            }
        }
        Some(landmarks)
    }
}

/// A cell on the south or the west side of a tile.
#[derive(Clone, Copy)]
struct SideCell {
    tile: Tile,
    side: usize,
    lane: usize,
}

impl SideCell {
    /// The cells on the south and west sides of `tile`, starting at their common corner.
    fn all_of(tile: Tile) -> impl Iterator<Item = Self> {
        (0..SIZE).flat_map(move |lane| [SOUTH, WEST].map(|side| Self { tile, side, lane }))
    }

    fn cell(self) -> Cell {
        self.tile.cell(side_cell(self.side, self.lane))
    }

    /// The cell's cost in the records of a search, or `None` if the search did not reach the cell.
    fn cost_in(self, records: &TileRecords) -> Option<u64> {
        records
            .of_tile(self.tile)
            .filter_map(|record| record.absolute_cost(record.sides[self.side][self.lane]))
            .min()
    }
}

/// Finds the connected components of a graph, one after another.
struct ComponentFinder<'a> {
    graph: &'a UndirectedGraph<'a>,
    tiling: Tiling,
    /// For each side (see [`Tiling::seam`]), a bit for each lane whose cell is in a component that
    /// has been found. Only south sides are filled in.
    found_lanes: Vec<u8>,
    /// The cells that are still to be tried as the source of a new component.
    sources: Box<dyn Iterator<Item = SideCell>>,
}

impl<'a> ComponentFinder<'a> {
    fn new(graph: &'a UndirectedGraph<'a>) -> Self {
        let tiling = Tiling::of(graph.costmap.geometry());
        // One corner of each tile is enough to find every component that is not very thin.
        let sources = tiling.all().map(|tile| SideCell {
            tile,
            side: SOUTH,
            lane: 0,
        });
        Self {
            graph,
            tiling,
            found_lanes: vec![0; tiling.seams()],
            sources: Box::new(sources),
        }
    }

    /// Runs `dijkstra` over the next component that is large enough for landmarks, so that its
    /// records cover that component. Returns false if no such component is left.
    fn search_next(&mut self, dijkstra: &mut Dijkstra, limits: Limits) -> Result<bool, StopReason> {
        for source in &mut self.sources {
            let found_lanes = self.found_lanes[self.tiling.seam(source.tile, source.side)];
            let is_already_found = found_lanes >> source.lane & 1 == 1;
            if is_already_found
                || !self.graph.costmap.geometry().contains(source.cell())
                || !self.graph.is_passable(source.cell())
            {
                continue;
            }
            dijkstra.reach_all(self.graph, source.cell(), limits)?;
            let records = dijkstra.records().all();
            for record in records {
                let mut reached_lanes = 0;
                for (lane, &cost) in record.sides[SOUTH].iter().enumerate() {
                    reached_lanes |= u8::from(cost < UNREACHED) << lane;
                }
                self.found_lanes[self.tiling.seam(record.tile, SOUTH)] |= reached_lanes;
            }
            if records.len() >= MIN_COMPONENT_TILES {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Chooses the landmarks of one component, each from the distances to the earlier ones.
struct LandmarkSelector<'a> {
    graph: &'a Graph<'a>,
    /// The cells that may become landmarks, about one for each tile of the component.
    candidates: Vec<LandmarkCandidate>,
    /// How many more landmarks may be placed at the ends of one-way zones.
    zone_landmarks_left: usize,
    /// The one-way zones that have a landmark at their exit. An area in which zones overlap counts
    /// as a zone of its own.
    zones_with_exit_landmark: FxHashSet<u32>,
    /// The one-way zones that have a landmark at their entrance.
    zones_with_entrance_landmark: FxHashSet<u32>,
    /// The landmark for the next table.
    landmark: Cell,
}

impl<'a> LandmarkSelector<'a> {
    /// `component` holds the costs from any one cell to the whole component. The first landmark is
    /// the candidate that is farthest from that cell.
    fn new(graph: &'a Graph<'a>, component: &TileRecords, table_count: usize) -> Self {
        let first_reached_cell =
            |tile| SideCell::all_of(tile).find(|cell| cell.cost_in(component).is_some());
        let candidates: Vec<LandmarkCandidate> = component
            .all()
            .iter()
            .filter_map(|record| first_reached_cell(record.tile))
            .map(LandmarkCandidate::new)
            .collect();
        let landmark = candidates
            .iter()
            .max_by_key(|candidate| candidate.position.cost_in(component))
            .map_or(Cell::new(0, 0), |farthest| farthest.position.cell());
        Self {
            graph,
            candidates,
            // The last quarter stays at the edge of the map, for paths that meet no one-way zone.
            zone_landmarks_left: table_count * 3 / 4,
            zones_with_exit_landmark: FxHashSet::default(),
            zones_with_entrance_landmark: FxHashSet::default(),
            landmark,
        }
    }

    /// Chooses the next landmark. `distances` holds the distances to or from the current landmark,
    /// as `direction` says.
    ///
    /// After a table of distances to a landmark, the landmark stays the same unless a one-way zone
    /// needs one. The next table then holds the distances from that landmark.
    fn select_next(&mut self, distances: &TileRecords, direction: TableDirection) {
        if direction == TableDirection::FromLandmark {
            self.select_most_remote(distances);
        }
        if let Some(cell) = self.claim_zone_end(distances, direction) {
            self.landmark = cell;
        }
    }

    /// Adds the distances from the current landmark to the candidates, and chooses the candidate
    /// with the highest score.
    fn select_most_remote(&mut self, distances: &TileRecords) {
        let mut best_score = 0.0;
        for candidate in &mut self.candidates {
            let Some(distance) = candidate.position.cost_in(distances) else {
                continue;
            };
            candidate.add_distance(distance as f32);
            let score = candidate.score();
            if score > best_score {
                best_score = score;
                self.landmark = candidate.position.cell();
            }
        }
    }

    /// Finds the exit or the entrance of a one-way zone that has no landmark there, and records
    /// that it has one now. Returns `None` if there is no such zone, or the zones have had their
    /// share.
    ///
    /// Only a landmark at an end of a one-way zone accounts for the detour that the zone forces.
    /// The exit is the zone's most expensive cell to reach, so distances from a landmark reveal it.
    /// The entrance is the most expensive cell to leave, so distances to a landmark reveal it.
    fn claim_zone_end(
        &mut self,
        distances: &TileRecords,
        direction: TableDirection,
    ) -> Option<Cell> {
        let costmap = self.graph.costmap;
        let one_way = costmap.one_way()?;
        self.zone_landmarks_left = self.zone_landmarks_left.checked_sub(1)?;
        let zones_with_landmark = match direction {
            TableDirection::FromLandmark => &mut self.zones_with_exit_landmark,
            TableDirection::ToLandmark => &mut self.zones_with_entrance_landmark,
        };
        let in_other_zones = self.candidates.iter().filter_map(|candidate| {
            let cell = candidate.position.cell();
            let zone = one_way.zone_set(costmap.index(cell))?;
            if zones_with_landmark.contains(&zone) {
                return None;
            }
            let distance = candidate.position.cost_in(distances)?;
            Some((distance, cell, zone))
        });
        let (_distance, cell, zone) = in_other_zones.max()?;
        zones_with_landmark.insert(zone);
        Some(cell)
    }
}

/// A cell that may become a landmark, with its distances from the landmarks chosen so far.
struct LandmarkCandidate {
    position: SideCell,
    least_distance: f32,
    distance_sum: f32,
}

impl LandmarkCandidate {
    fn new(position: SideCell) -> Self {
        Self {
            position,
            least_distance: f32::INFINITY,
            distance_sum: 0.0,
        }
    }

    /// Takes the distance from one more landmark into account.
    fn add_distance(&mut self, distance: f32) {
        self.least_distance = self.least_distance.min(distance);
        self.distance_sum += distance;
    }

    /// How good the cell would be as the next landmark. Higher is better.
    fn score(&self) -> f64 {
        f64::from(self.least_distance) * f64::from(self.distance_sum).powi(DISTANCE_SUM_EXPONENT)
    }
}
