//! `Costmap`: the immutable array of costs that the planners read.

use std::sync::Arc;

use super::cost_values::{INSCRIBED, LETHAL, MAX_NON_OBSTACLE, SPARE_BYTES, UNKNOWN};
use super::costs_version::CostsVersion;
use super::derived::cache::GridCache;
use super::derived::hidden_unknown::HiddenUnknown;
use super::derived::uniform_tiles::UniformTiles;
use super::inflation::Inflation;
use super::layers::one_way::OneWayRules;
use super::layers::zones::Zones;
use super::overlay::{KEEPOUT, LETHAL_MARK, Overlay, UNINFLATED_KEEPOUT};
use super::sparse_rows::SparseRows;
use super::static_maps::StaticMaps;
use crate::grid::tiles::Tile;
use crate::grid::{Cell, Geometry, OccupancyMap, Point, Rect, sparse, walk};
use crate::params::RobotShape;

/// A cost byte for each cell, as in Nav2. The cost 0 is free, 1 to 252 are graded, 253 is too near
/// to an obstacle for the robot's centre, 254 is an obstacle, and 255 is unknown.
#[derive(Clone, Debug)]
pub struct Costmap {
    geometry: Geometry,
    /// The costs row by row, inside a lethal border that is one cell wide. Because of the border, a
    /// search never has to check for the map's edge.
    bordered: Vec<u8>,
    uniform_tiles: UniformTiles,
    cache: GridCache,
    /// The version of the costs without sensor marks.
    pub(super) static_version: CostsVersion,
    /// The version of the actual costs. It equals `static_version` unless sensors have changed
    /// them.
    pub(super) version: CostsVersion,
    pub(super) static_maps: StaticMaps,
    robot_radius: f64,
    robot_shape: RobotShape,
    pub(super) hidden_unknown: HiddenUnknown,
    /// For each cell that only a keepout zone makes lethal, an `UnderZone`, which may be combined
    /// with `ZONE_NOT_INFLATED`. For any other cell it is 0.
    under_zones: SparseRows,
    /// Why nothing may be planned on this costmap, if the zones that it should have could not be
    /// read. All of its cells are then lethal.
    pub(crate) settings_error: Option<String>,
    /// The remaining fields are copied from the `Overlay`, where they are explained.
    mark_sources: SparseRows,
    source_topics: Arc<[String]>,
    zones: Zones,
    one_way: Option<Arc<OneWayRules>>,
}

/// What a cell in a keepout zone would be without the zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum UnderZone {
    Free = 1,
    Unknown = 2,
}

/// A flag in `Costmap::under_zones`.
const ZONE_NOT_INFLATED: u8 = 4;

/// What costs are computed from.
#[derive(Clone, Copy)]
pub(super) struct CostInputs<'a> {
    pub map: &'a OccupancyMap,
    pub overlay: &'a Overlay,
    pub inflation: &'a Inflation,
}

/// A cost array with its border, which is correct except in the stale areas.
pub(super) struct PartialCosts {
    pub bordered: Vec<u8>,
    pub stale_areas: Vec<Rect>,
}

impl Costmap {
    /// The map's size, resolution and origin.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The cost bytes, row by row from the origin.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.rows_in(self.geometry.bounds())
    }

    /// The cost byte at a point, or `None` if the point is outside the map.
    pub fn cost_at(&self, point: Point) -> Option<u8> {
        self.geometry.cell_at(point).map(|cell| self.cost(cell))
    }
}

/// Computing the costs.
impl Costmap {
    pub(super) fn from_scratch(inputs: CostInputs, static_version: CostsVersion) -> Self {
        let geometry = inputs.map.geometry();
        let costs = PartialCosts {
            bordered: all_lethal(geometry),
            stale_areas: vec![geometry.bounds()],
        };
        Self::from_partial(costs, inputs, static_version)
    }

    /// Completes the costs by inflating only their stale areas.
    pub(super) fn from_partial(
        costs: PartialCosts,
        inputs: CostInputs,
        static_version: CostsVersion,
    ) -> Self {
        let geometry = *inputs.map.geometry();
        let mut costmap = Self {
            geometry,
            bordered: costs.bordered,
            uniform_tiles: UniformTiles::new(&geometry),
            cache: GridCache::default(),
            static_version,
            version: static_version,
            static_maps: StaticMaps::default(),
            robot_radius: inputs.inflation.inscribed_radius,
            robot_shape: inputs.inflation.robot_shape.clone(),
            hidden_unknown: HiddenUnknown::default(),
            settings_error: None,
            under_zones: SparseRows::new(&geometry),
            mark_sources: SparseRows::new(&geometry),
            source_topics: inputs.overlay.source_topics.clone(),
            zones: inputs.overlay.zones.clone(),
            one_way: inputs.overlay.one_way.clone(),
        };
        for area in costs.stale_areas {
            costmap.inflate(inputs, area);
        }
        costmap.finish_area(inputs, geometry.bounds());
        costmap
    }

    /// A cost array for a new grid. It has this costmap's area `from` in its area `to`, and is
    /// lethal everywhere else.
    pub(super) fn copy_to_grid(self: Arc<Self>, grid: &Geometry, from: Rect, to: Rect) -> Vec<u8> {
        let is_same_grid = from == self.geometry.bounds() && to == from && to == grid.bounds();
        if is_same_grid {
            return match Arc::try_unwrap(self) {
                Ok(owned) => owned.bordered,
                Err(shared) => shared.bordered.clone(),
            };
        }
        let mut bordered = all_lethal(grid);
        let new_rows = bordered.chunks_mut(grid.width() + 2).skip(to.y0 + 1);
        for (new_row, old_row) in new_rows.zip(self.rows_in(from)) {
            new_row[to.x0 + 1..=to.x1].copy_from_slice(old_row);
        }
        bordered
    }

    /// Computes the costs in `area` again.
    pub(super) fn refresh(&mut self, inputs: CostInputs, area: Rect) {
        self.inflate(inputs, area);
        self.finish_area(inputs, area);
        self.cache.invalidate(area);
    }

    /// A copy in which these unknown cells are no longer forbidden when `allow_unknown` is false.
    /// They get the cost that unknown cells have with `allow_unknown`. So landmark tables that were
    /// built with that setting stay valid.
    pub(crate) fn with_unknown_cells_allowed(&self, cells: &[Cell]) -> Self {
        let mut copy = self.clone();
        copy.version = CostsVersion::new_epoch();
        for &cell in cells {
            copy.hidden_unknown.remove(cell);
            if self.cost(cell) == UNKNOWN {
                copy.bordered[self.index(cell)] = MAX_NON_OBSTACLE;
                copy.uniform_tiles
                    .refresh(&copy.bordered, self.stride(), Rect::of(cell));
            }
        }
        copy
    }

    /// Sets the costs of these cells. The versions do not change, so the result is
    /// only fit for building landmark tables on.
    pub(super) fn overwrite_costs(&mut self, costs: impl Iterator<Item = (Cell, u8)>) {
        for (cell, cost) in costs {
            let index = self.index(cell);
            self.bordered[index] = cost;
        }
        let stride = self.stride();
        let bounds = self.geometry.bounds();
        self.uniform_tiles.refresh(&self.bordered, stride, bounds);
        self.cache.invalidate(bounds);
    }

    /// A copy in which a path may run against the one-way zones. No landmark tables serve it.
    pub(crate) fn without_one_way_zones(&self) -> Self {
        Self {
            one_way: None,
            version: CostsVersion::new_epoch(),
            static_version: CostsVersion::new_epoch(),
            ..self.clone()
        }
    }

    fn inflate(&mut self, inputs: CostInputs, area: Rect) {
        let stride = self.stride();
        let first_cell = self.row_start(0);
        let costs = &mut self.bordered[first_cell..];
        inputs
            .inflation
            .apply(inputs.map, inputs.overlay, area, costs, stride);
    }

    /// Lays the zones over the inflated costs, and updates the data that is kept beside the costs.
    /// Doing this twice for the same area gives the same result.
    fn finish_area(&mut self, inputs: CostInputs, area: Rect) {
        for y in area.y0..area.y1 {
            self.apply_zones_to_row(inputs, y, area);
            self.mark_sources
                .copy_row(&inputs.overlay.mark_sources, y, area);
            if inputs.inflation.hides_unknown() {
                let aligned = HiddenUnknown::aligned_area(area, &self.geometry);
                let costs = &self.bordered[self.row_start(y)..][aligned.x0..aligned.x1];
                let occupancies = inputs.map.row(y, aligned);
                self.hidden_unknown
                    .refresh(aligned.x0, y, costs, occupancies);
            }
        }
        let stride = self.stride();
        self.uniform_tiles.refresh(&self.bordered, stride, area);
    }

    fn apply_zones_to_row(&mut self, inputs: CostInputs, y: usize, area: Rect) {
        let overlay = inputs.overlay;
        let row_start = self.row_start(y);
        let costs = &mut self.bordered[row_start..][area.x0..area.x1];
        // `UNKNOWN` is the greatest byte, so an unknown cell stays unknown unless it is blocked.
        for (cost, &min_cost) in costs.iter_mut().zip(overlay.min_costs.row(y, area)) {
            let is_blocked_unknown = min_cost >= INSCRIBED && *cost == UNKNOWN;
            *cost = if is_blocked_unknown {
                min_cost
            } else {
                min_cost.max(*cost)
            };
        }
        if !overlay.has_keepout_cells {
            return;
        }
        let is_keepout = |flags| flags & (KEEPOUT | UNINFLATED_KEEPOUT) != 0;
        for (x, flags) in sparse(overlay.flags.row(y, area), is_keepout) {
            costs[x] = LETHAL;
            let occupancy = inputs.map.row(y, area)[x];
            let cell = Cell::new((area.x0 + x) as i32, y as i32);
            *self.under_zones.get_mut(cell) = under_zone_byte(occupancy, flags, inputs.inflation);
        }
    }
}

/// Reading the costs and the data beside them.
impl Costmap {
    /// `None` unless a keepout zone, and nothing else, makes the cell lethal.
    pub(super) fn under_zone(&self, cell: Cell) -> Option<UnderZone> {
        let byte = self.under_zones.get(cell) & !ZONE_NOT_INFLATED;
        [UnderZone::Free, UnderZone::Unknown]
            .into_iter()
            .find(|&under| under as u8 == byte)
    }

    /// Whether a keepout zone, and nothing else, makes a cell lethal. The cell may be off the map.
    pub(crate) fn is_only_zone(&self, cell: Cell) -> bool {
        self.under_zone(cell).is_some()
    }

    /// Whether a cell of the map is unknown, even if an obstacle or a zone has changed its cost.
    pub(crate) fn is_unknown(&self, cell: Cell) -> bool {
        self.cost(cell) == UNKNOWN || self.hidden_unknown.has(cell)
    }

    /// Whether a cell is an obstacle that is inflated. The cells of some keepout zones are not.
    pub(crate) fn is_inflated(&self, cell: Cell) -> bool {
        self.cost(cell) == LETHAL && self.under_zones.get(cell) & ZONE_NOT_INFLATED == 0
    }

    /// Whether a sensor's mark, and no wall of the map, makes a cell lethal. The cell may be off the
    /// map.
    pub(crate) fn is_mark(&self, cell: Cell) -> bool {
        self.mark_sources.get(cell) != 0
    }

    /// The topic of the sensor whose mark makes a cell lethal. `None` if the map has a wall there.
    pub(crate) fn mark_topic(&self, cell: Cell) -> Option<&str> {
        let source = usize::from(self.mark_sources.get(cell)).checked_sub(1)?;
        self.source_topics.get(source).map(String::as_str)
    }

    pub(crate) fn zones(&self) -> &Zones {
        &self.zones
    }

    pub(crate) fn one_way(&self) -> Option<&OneWayRules> {
        self.one_way.as_deref()
    }

    /// Fills `output` for the part of row `y` that lies in `area`. It gets 0 for each cell that no
    /// part of the robot may touch, and `open` for every other cell.
    pub(crate) fn write_open(
        &self,
        y: usize,
        area: Rect,
        allow_unknown: bool,
        open: u8,
        output: &mut [u8],
    ) {
        let costs = &self.bordered[self.row_start(y)..][area.x0..area.x1];
        // The loop always compares with two values, so that it has no branch.
        let other_obstacle = if allow_unknown { LETHAL } else { UNKNOWN };
        for (output, &cost) in output.iter_mut().zip(costs) {
            *output = if cost == LETHAL || cost == other_obstacle {
                0
            } else {
                open
            };
        }
        if !allow_unknown {
            self.hidden_unknown
                .for_each_in_row(y, area, |x| output[x - area.x0] = 0);
        }
    }

    /// The highest cost along the edges of a polygon. `LETHAL` takes precedence over `UNKNOWN`, and
    /// is also the result if a corner is outside the map.
    pub(crate) fn cost_along_edges(&self, corners: &[Point]) -> u8 {
        if corners.iter().any(|&corner| self.cost_at(corner).is_none()) {
            return LETHAL;
        }
        let mut highest = 0;
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let from = self.geometry.grid_point(from);
            let to = self.geometry.grid_point(to);
            let is_clear = walk(from, to, |cell, _| {
                highest = highest.max(self.cost(cell));
                self.cost(cell) != LETHAL
            });
            if !is_clear {
                return LETHAL;
            }
        }
        highest
    }

    pub(crate) fn rows_in(&self, area: Rect) -> impl DoubleEndedIterator<Item = &[u8]> {
        (area.y0..area.y1).map(move |y| &self.bordered[self.row_start(y)..][area.x0..area.x1])
    }

    /// The costs of an area on the scale from 0 to 100 that Nav2 publishes for RViz.
    #[cfg(feature = "ros")]
    pub(crate) fn occupancy(&self, area: Rect) -> Vec<i8> {
        use super::cost_values::{FREE, UNKNOWN_OCCUPANCY};
        let occupancy_of_cost: [i8; 256] = std::array::from_fn(|cost| match cost as u8 {
            FREE => 0,
            INSCRIBED => 99,
            LETHAL => 100,
            UNKNOWN => UNKNOWN_OCCUPANCY,
            // The costs from 1 to 252 become 1 to 98.
            _ => (1 + 97 * (cost - 1) / 251) as i8,
        });
        let mut data = Vec::with_capacity(area.len());
        for row in self.rows_in(area) {
            data.extend(row.iter().map(|&cost| occupancy_of_cost[usize::from(cost)]));
        }
        data
    }

    /// The whole cost array, including its border.
    pub(crate) fn bordered(&self) -> &[u8] {
        &self.bordered
    }

    /// The length of a row in `bordered`.
    pub(crate) fn stride(&self) -> usize {
        self.geometry.width() + 2
    }

    /// The index in `bordered` of the map's cell (0, y).
    fn row_start(&self, y: usize) -> usize {
        (y + 1) * self.stride() + 1
    }

    /// The index in `bordered` of a cell of the map or its border.
    pub(crate) fn index(&self, cell: Cell) -> usize {
        (cell.y + 1) as usize * self.stride() + (cell.x + 1) as usize
    }

    /// The inverse of `index`.
    pub(crate) fn cell(&self, index: usize) -> Cell {
        // Division is faster on 32 bits, and the limit on a map's size keeps indices within them.
        let index = index as u32;
        let stride = self.stride() as u32;
        Cell::new((index % stride) as i32 - 1, (index / stride) as i32 - 1)
    }

    /// The cost of a cell of the map or its border.
    pub(crate) fn cost(&self, cell: Cell) -> u8 {
        self.bordered[self.index(cell)]
    }

    /// The same as `cost`, but faster along a path. Most tiles are uniform, and for those it reads
    /// only the small array of tiles.
    #[inline]
    pub(crate) fn cost_on_path(&self, cell: Cell) -> u8 {
        self.uniform_tiles
            .cost(Tile::of(cell))
            .unwrap_or_else(|| self.cost(cell))
    }

    pub(crate) fn uniform_tiles(&self) -> &UniformTiles {
        &self.uniform_tiles
    }

    pub(crate) fn cache(&self) -> &GridCache {
        &self.cache
    }

    pub(crate) fn version(&self) -> CostsVersion {
        self.version
    }

    pub(crate) fn static_version(&self) -> CostsVersion {
        self.static_version
    }

    pub(crate) fn static_maps(&self) -> &StaticMaps {
        &self.static_maps
    }

    /// The robot that this costmap was made for.
    pub(crate) fn robot_shape(&self) -> &RobotShape {
        &self.robot_shape
    }

    /// The robot's inscribed radius with its padding, in metres.
    pub(crate) fn robot_radius(&self) -> f64 {
        self.robot_radius
    }
}

/// The entry of `Costmap::under_zones` for a cell in a keepout zone.
fn under_zone_byte(occupancy: i8, flags: u8, inflation: &Inflation) -> u8 {
    if flags & LETHAL_MARK != 0 || inflation.is_obstacle(occupancy) {
        return 0;
    }
    let under = if inflation.is_unknown(occupancy) {
        UnderZone::Unknown
    } else {
        UnderZone::Free
    };
    if flags & KEEPOUT == 0 {
        under as u8 | ZONE_NOT_INFLATED
    } else {
        under as u8
    }
}

/// A cost array with its border, in which every cell is lethal.
fn all_lethal(geometry: &Geometry) -> Vec<u8> {
    vec![LETHAL; (geometry.width() + 2) * (geometry.height() + 2) + SPARE_BYTES]
}
