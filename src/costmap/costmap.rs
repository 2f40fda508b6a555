//! The cost array that plans read.

use std::sync::Arc;

use super::cost_values::{LETHAL, SPARE, UNKNOWN};
use super::costs_version::CostsVersion;
use super::inflation::Inflation;
use super::layers::one_way::OneWay;
use super::layers::zones::Zones;
use super::overlay::{BARE_KEEPOUT, KEEPOUT, MARK, Overlay, SparseRows};
use super::uniform_tiles::UniformTiles;
use super::unknown_mask::UnknownMask;
use crate::grid::tiles::Tile;
use crate::grid::{Cell, Geometry, OccupancyMap, Point, Rect, sparse, walk};
use crate::params::RobotShape;

/// A cost byte for each cell, as in Nav2: 0 free, 1 to 252 graded, 253 too near an obstacle for
/// the robot's centre, 254 an obstacle, 255 unknown.
#[derive(Clone, Debug)]
pub struct Costmap {
    geometry: Geometry,
    /// Row by row, inside a lethal border that spares the search its edge checks.
    padded: Vec<u8>,
    uniform_tiles: UniformTiles,
    pub(super) static_version: CostsVersion,
    /// That of these very costs. It is another if sensors have had a part in them.
    pub(super) version: CostsVersion,
    robot_radius: f64,
    robot_shape: RobotShape,
    pub(super) hidden_unknown: UnknownMask,
    /// An `UnderZone` for each cell that only a keepout zone makes lethal, and otherwise 0.
    under_zones: SparseRows,
    /// These four are as in the overlay.
    seen_by: SparseRows,
    topics: Arc<[String]>,
    zones: Zones,
    one_way: Option<Arc<OneWay>>,
}

/// Beside an `UnderZone`: the zone is not inflated.
const BARE: u8 = 4;

/// What would be there without the zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum UnderZone {
    Floor = 1,
    Unknown = 2,
}

impl Costmap {
    /// The map's size and place.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The cost bytes, row by row from the origin.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.rows_in(self.geometry.bounds())
    }

    /// The byte at a point, if that is on the map.
    pub fn cost_at(&self, point: Point) -> Option<u8> {
        self.geometry.cell_at(point).map(|cell| self.cost(cell))
    }

    pub(super) fn inflated(
        map: &OccupancyMap,
        overlay: &Overlay,
        inflation: &Inflation,
        static_version: CostsVersion,
    ) -> Self {
        let all = (walls(map.geometry()), vec![map.geometry().bounds()]);
        Self::completed(all, map, overlay, inflation, static_version)
    }

    /// From padded costs that are right outside the stale areas.
    pub(super) fn completed(
        (padded, stale): (Vec<u8>, Vec<Rect>),
        map: &OccupancyMap,
        overlay: &Overlay,
        inflation: &Inflation,
        static_version: CostsVersion,
    ) -> Self {
        let geometry = *map.geometry();
        let mut costmap = Self {
            geometry,
            padded,
            uniform_tiles: UniformTiles::new(&geometry),
            static_version,
            version: static_version,
            robot_radius: inflation.inscribed_radius,
            robot_shape: inflation.robot_shape.clone(),
            hidden_unknown: UnknownMask::default(),
            under_zones: SparseRows::new(&geometry),
            seen_by: SparseRows::new(&geometry),
            topics: overlay.topics.clone(),
            zones: overlay.zones.clone(),
            one_way: overlay.one_way.clone(),
        };
        stale
            .into_iter()
            .for_each(|area| costmap.inflate(map, overlay, inflation, area));
        costmap.annotate(map, overlay, inflation, geometry.bounds());
        costmap
    }

    /// Padded costs for another grid, with those of one area moved to another.
    pub(super) fn moved_to(self: Arc<Self>, geometry: &Geometry, [from, to]: [Rect; 2]) -> Vec<u8> {
        if [from, to] == [self.geometry.bounds(); 2] && to == geometry.bounds() {
            return Arc::try_unwrap(self)
                .map_or_else(|shared| shared.padded.clone(), |own| own.padded);
        }
        let mut padded = walls(geometry);
        for (row, old) in padded
            .chunks_mut(geometry.width() + 2)
            .skip(to.y0 + 1)
            .zip(self.rows_in(from))
        {
            row[to.x0 + 1..=to.x1].copy_from_slice(old);
        }
        padded
    }

    /// Computes the costs in `area` anew.
    pub(super) fn refresh(
        &mut self,
        map: &OccupancyMap,
        overlay: &Overlay,
        inflation: &Inflation,
        area: Rect,
    ) {
        self.inflate(map, overlay, inflation, area);
        self.annotate(map, overlay, inflation, area);
    }

    fn inflate(
        &mut self,
        map: &OccupancyMap,
        overlay: &Overlay,
        inflation: &Inflation,
        area: Rect,
    ) {
        let (stride, first_cell) = (self.stride(), self.index(Cell::new(0, 0)));
        inflation.apply(map, overlay, area, &mut self.padded[first_cell..], stride);
    }

    /// Lays the zones over inflated costs, and notes what is kept beside those. Doing so twice does no harm.
    fn annotate(
        &mut self,
        map: &OccupancyMap,
        overlay: &Overlay,
        inflation: &Inflation,
        area: Rect,
    ) {
        let (stride, first_cell) = (self.stride(), self.index(Cell::new(0, 0)));
        for y in area.y0..area.y1 {
            let row = &mut self.padded[first_cell + y * stride..][area.x0..area.x1];
            // Unknown is the greatest byte, so it stays.
            row.iter_mut()
                .zip(overlay.grades.row(y, area))
                .for_each(|(cost, &grade)| *cost = grade.max(*cost));
            let bits = if overlay.has_zones {
                overlay.bits.row(y, area)
            } else {
                &[]
            };
            for (x, bits) in sparse(bits, |bits| bits & (KEEPOUT | BARE_KEEPOUT) != 0) {
                let occupancy = map.row(y, area)[x];
                let under = if inflation.is_unknown(occupancy) {
                    UnderZone::Unknown
                } else {
                    UnderZone::Floor
                };
                let is_solid = bits & MARK != 0 || inflation.is_occupied(occupancy);
                row[x] = LETHAL;
                *self
                    .under_zones
                    .get_mut(Cell::new((area.x0 + x) as i32, y as i32)) = if is_solid {
                    0
                } else {
                    under as u8 | if bits & KEEPOUT == 0 { BARE } else { 0 }
                };
            }
            self.seen_by.copy_row(&overlay.seen_by, y, area);
            if inflation.hides_unknown() {
                let wide = UnknownMask::columns_for(area, &self.geometry);
                let costs = &self.padded[first_cell + y * stride..][wide.x0..wide.x1];
                self.hidden_unknown
                    .refresh([wide.x0, y], costs, map.row(y, wide));
            }
        }
        self.uniform_tiles.refresh(&self.padded, stride, area);
    }

    pub(super) fn under_zone(&self, cell: Cell) -> Option<UnderZone> {
        [UnderZone::Floor, UnderZone::Unknown]
            .into_iter()
            .find(|&under| under as u8 == self.under_zones.get(cell) & !BARE)
    }

    /// Whether a cell of the map is lethal, and keeps the robot's radius clear round it.
    pub(crate) fn is_inflated(&self, cell: Cell) -> bool {
        self.cost(cell) == LETHAL && self.under_zones.get(cell) & BARE == 0
    }

    /// The topic of the sensor whose mark makes a cell lethal, where the map has no wall.
    pub(super) fn seen_by(&self, cell: Cell) -> Option<&str> {
        self.topics
            .get(usize::from(self.seen_by.get(cell)).checked_sub(1)?)
            .map(String::as_str)
    }

    pub(crate) fn zones(&self) -> &Zones {
        &self.zones
    }

    pub(crate) fn one_way(&self) -> Option<&OneWay> {
        self.one_way.as_deref()
    }

    /// Whether a keepout zone, and nothing else, makes a cell lethal. It may lie off the map.
    pub(crate) fn is_only_zone(&self, cell: Cell) -> bool {
        self.under_zone(cell).is_some()
    }

    /// For a row of an area, writes 0 where no part of the robot may be, and `open` elsewhere.
    pub(crate) fn write_open(
        &self,
        y: usize,
        area: Rect,
        allow_unknown: bool,
        open: i16,
        row: &mut [i16],
    ) {
        let (costs, also_solid) = (
            &self.padded[(y + 1) * self.stride() + 1..][area.x0..area.x1],
            if allow_unknown { LETHAL } else { UNKNOWN },
        );
        for (out, &cost) in row.iter_mut().zip(costs) {
            *out = if cost == LETHAL || cost == also_solid {
                0
            } else {
                open
            };
        }
        if !allow_unknown {
            self.hidden_unknown
                .each_in(y, area, |x| row[x - area.x0] = 0);
        }
    }

    /// The greatest byte under a polygon's outline, or that of an obstacle if it leaves the map.
    pub(crate) fn cost_of_outline(&self, corners: &[Point]) -> u8 {
        if corners.iter().any(|&corner| self.cost_at(corner).is_none()) {
            return LETHAL;
        }
        let (mut greatest, mut is_lethal) = (0, false);
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            walk(
                self.geometry.grid_point(from),
                self.geometry.grid_point(to),
                |cell, _| {
                    (greatest, is_lethal) = (
                        self.cost(cell).max(greatest),
                        is_lethal || self.cost(cell) == LETHAL,
                    );
                    true
                },
            );
        }
        if is_lethal { LETHAL } else { greatest }
    }

    pub(crate) fn rows_in(&self, area: Rect) -> impl DoubleEndedIterator<Item = &[u8]> {
        (area.y0..area.y1)
            .map(move |y| &self.padded[(y + 1) * self.stride() + 1..][area.x0..area.x1])
    }

    /// The costs of an area on Nav2's scale of 0 to 100, as RViz shows them.
    #[cfg(feature = "ros")]
    pub(crate) fn occupancy(&self, area: Rect) -> Vec<i8> {
        use super::cost_values::{FREE, INSCRIBED};
        let scale: [i8; 256] = std::array::from_fn(|cost| match cost as u8 {
            FREE => 0,
            INSCRIBED => 99,
            LETHAL => 100,
            UNKNOWN => -1,
            _ => (1 + 97 * (cost - 1) / 251) as i8,
        });
        let mut data = Vec::with_capacity(area.len());
        self.rows_in(area)
            .for_each(|row| data.extend(row.iter().map(|&cost| scale[usize::from(cost)])));
        data
    }

    pub(crate) fn padded(&self) -> &[u8] {
        &self.padded
    }

    pub(crate) fn stride(&self) -> usize {
        self.geometry.width() + 2
    }

    /// The place in `padded` of a cell of the map or its border.
    pub(crate) fn index(&self, cell: Cell) -> usize {
        (cell.y + 1) as usize * self.stride() + (cell.x + 1) as usize
    }

    pub(crate) fn cell(&self, index: usize) -> Cell {
        let (index, stride) = (index as u32, self.stride() as u32);
        Cell::new((index % stride) as i32 - 1, (index / stride) as i32 - 1)
    }

    /// The cost of a cell of the map or its border.
    pub(crate) fn cost(&self, cell: Cell) -> u8 {
        self.padded[self.index(cell)]
    }

    /// As `cost`. Along a path this reads less memory, since most tiles are uniform.
    #[inline]
    pub(crate) fn cost_on_path(&self, cell: Cell) -> u8 {
        self.uniform_tiles
            .cost(Tile::of(cell))
            .unwrap_or_else(|| self.cost(cell))
    }

    pub(crate) fn uniform_tiles(&self) -> &UniformTiles {
        &self.uniform_tiles
    }

    pub(crate) fn version(&self) -> CostsVersion {
        self.version
    }

    pub(crate) fn static_version(&self) -> CostsVersion {
        self.static_version
    }

    /// The robot that it was made for.
    pub(crate) fn robot_shape(&self) -> &RobotShape {
        &self.robot_shape
    }

    /// The padded radius that the obstacles were inflated for, in metres.
    pub(crate) fn robot_radius(&self) -> f64 {
        self.robot_radius
    }
}

/// Padded costs that are all lethal.
fn walls(geometry: &Geometry) -> Vec<u8> {
    vec![LETHAL; (geometry.width() + 2) * (geometry.height() + 2) + SPARE]
}
