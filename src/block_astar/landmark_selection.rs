//! Builds landmark tables. Where the landmarks stand decides how tight their bounds are, never whether they hold.

use rustc_hash::FxHashSet;

use super::dijkstra::Dijkstra;
use super::frontier::Wave;
use super::tile_sweep::NEVER;
use super::{Landmarks, Limits, StopReason};
use crate::costmap::cost::{Graph, UndirectedGraph};
use crate::grid::Cell;
use crate::grid::tiles::{SIZE, SOUTH, Tile, Tiling, WEST, spot_on};

/// A search of a region of fewer tiles is over in microseconds anyway.
const MIN_REGION: usize = 9;

impl Landmarks {
    /// `graph` must hold the static costs, with no sensor marks.
    /// Returns nothing if `count` is 0, or the limits stop the work.
    pub fn build(graph: &Graph, count: usize, limits: Limits) -> Option<Self> {
        let mut tables = (count > 0).then(|| Self::empty(graph, count))?;
        let (mut dijkstra, undirected, reversed) =
            (Dijkstra::default(), graph.undirected(), graph.reversed());
        // No path joins two regions, so each can have its own landmark in every table.
        let mut regions = Regions::new(&undirected);
        while regions.cover_next(&mut dijkstra, limits).ok()? {
            let mut placement = Placement::new(graph, &dijkstra.wave, count);
            for landmark in 0..count {
                let is_inwards = tables.is_inwards(landmark);
                dijkstra
                    .cover(
                        if is_inwards { &reversed } else { graph },
                        placement.next,
                        limits,
                    )
                    .ok()?;
                for record in dijkstra.wave.records() {
                    tables.enter(landmark, record.tile, &record.sides, record.base());
                }
                placement.advance(&dijkstra.wave, is_inwards);
            }
        }
        Some(tables)
    }
}

/// A cell on the south or the west side of a tile.
#[derive(Clone, Copy)]
struct SideCell {
    tile: Tile,
    side: usize,
    worker: usize,
}

impl SideCell {
    fn all_of(tile: Tile) -> impl Iterator<Item = Self> {
        (0..SIZE).flat_map(move |worker| [SOUTH, WEST].map(|side| Self { tile, side, worker }))
    }

    fn cell(self) -> Cell {
        self.tile.cell(spot_on(self.side, self.worker))
    }

    fn cost_in(self, wave: &Wave) -> Option<u64> {
        let costs = wave
            .records_of(self.tile)
            .map(|record| (record.base(), record.sides[self.side][self.worker]));
        costs
            .filter(|&(_, cost)| cost < NEVER)
            .map(|(base, cost)| base + u64::from(cost))
            .min()
    }
}

/// Goes through the connected parts of a graph.
struct Regions<'a> {
    graph: &'a UndirectedGraph<'a>,
    tiling: Tiling,
    /// By seam, a bit for each cell that is in a region already.
    covered: Vec<u8>,
    places: Box<dyn Iterator<Item = SideCell>>,
}

impl<'a> Regions<'a> {
    fn new(graph: &'a UndirectedGraph<'a>) -> Self {
        let tiling = Tiling::of(graph.costmap.geometry());
        // One cell of each tile is enough to come upon every region that is not a sliver.
        let places = Box::new(tiling.all().map(|tile| SideCell {
            tile,
            side: SOUTH,
            worker: 0,
        }));
        Self {
            graph,
            tiling,
            covered: vec![0; tiling.seams()],
            places,
        }
    }

    /// Leaves the next region that is worth landmarks in the wave. False if there is none.
    fn cover_next(&mut self, dijkstra: &mut Dijkstra, limits: Limits) -> Result<bool, StopReason> {
        for place in &mut self.places {
            let is_covered =
                self.covered[self.tiling.seam(place.tile, place.side)] >> place.worker & 1 == 1;
            if is_covered
                || !self.graph.costmap.geometry().contains(place.cell())
                || !self.graph.is_passable(place.cell())
            {
                continue;
            }
            dijkstra.cover(self.graph, place.cell(), limits)?;
            for record in dijkstra.wave.records() {
                let reached = record.sides[SOUTH]
                    .iter()
                    .rfold(0, |bits, &cost| bits << 1 | u8::from(cost < NEVER));
                self.covered[self.tiling.seam(record.tile, SOUTH)] |= reached;
            }
            if dijkstra.wave.records().len() >= MIN_REGION {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Chooses a region's landmarks one by one, each from the distances to those before it.
struct Placement<'a> {
    graph: &'a Graph<'a>,
    /// One for each tile.
    candidates: Vec<(SideCell, Remoteness)>,
    /// How many more may go to the mouths of one-way aisles.
    for_mouths: usize,
    /// The aisles that have a landmark at their exit, and those with one at their entrance.
    served: [FxHashSet<u32>; 2],
    next: Cell,
}

impl<'a> Placement<'a> {
    /// `region` has covered it from any cell. The first landmark is the farthest from that.
    fn new(graph: &'a Graph<'a>, region: &Wave, count: usize) -> Self {
        let place_in = |tile| SideCell::all_of(tile).find(|place| place.cost_in(region).is_some());
        let places: Vec<SideCell> = region
            .records()
            .iter()
            .filter_map(|record| place_in(record.tile))
            .collect();
        let next = places
            .iter()
            .max_by_key(|place| place.cost_in(region))
            .map_or(Cell::new(0, 0), |place| place.cell());
        let candidates = places
            .into_iter()
            .map(|place| (place, Remoteness::UNBOUNDED))
            .collect();
        // The last quarter stays at the rim, for paths that meet no aisle.
        Self {
            graph,
            candidates,
            for_mouths: count * 3 / 4,
            served: Default::default(),
            next,
        }
    }

    /// `last` holds the distances from the last landmark, or to it.
    fn advance(&mut self, last: &Wave, is_inwards: bool) {
        let mut best = 0.0;
        for (place, remoteness) in self.candidates.iter_mut().filter(|_| !is_inwards) {
            let score = place
                .cost_in(last)
                .map_or(0.0, |distance| remoteness.add(distance as f32));
            if score > best {
                (best, self.next) = (score, place.cell());
            }
        }
        self.next = self.mouth(last, is_inwards).unwrap_or(self.next);
    }

    /// Only a landmark at the mouth of a one-way aisle knows of the way round the block. An aisle's
    /// exit is its hardest place to reach, and its entrance the hardest to leave.
    fn mouth(&mut self, last: &Wave, is_inwards: bool) -> Option<Cell> {
        let (costmap, served) = (
            self.graph.costmap,
            &mut self.served[usize::from(is_inwards)],
        );
        let one_way = costmap.one_way()?;
        self.for_mouths = self.for_mouths.checked_sub(1)?;
        let unserved = self.candidates.iter().filter_map(|(place, _)| {
            let aisle = one_way
                .aisle(costmap.index(place.cell()))
                .filter(|aisle| !served.contains(aisle))?;
            Some((place.cost_in(last)?, place.cell(), aisle))
        });
        let (_, cell, aisle) = unserved.max()?;
        served.insert(aisle);
        Some(cell)
    }
}

/// How far a cell is from the landmarks so far.
#[derive(Clone, Copy)]
struct Remoteness {
    nearest: f32,
    sum: f32,
}

impl Remoteness {
    const UNBOUNDED: Self = Self {
        nearest: f32::INFINITY,
        sum: 0.0,
    };

    /// Scores the cell as the next landmark. A bound is tight only where the landmark lies beyond
    /// the goal or the start, so the sum, which is largest at the rim, weighs most.
    fn add(&mut self, distance: f32) -> f64 {
        *self = Self {
            nearest: self.nearest.min(distance),
            sum: self.sum + distance,
        };
        f64::from(self.nearest) * f64::from(self.sum).powi(4)
    }
}
