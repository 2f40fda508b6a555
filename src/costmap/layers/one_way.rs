//! One-way zones on the grid. They forbid the grid steps and the straight segments that go against
//! the direction of a zone's traffic.

use nalgebra::Vector2;
use rustc_hash::FxHashMap;

use super::zones::Zone;
use crate::costmap::cost_values::SPARE_BYTES;
use crate::grid::tiles::{SIZE, Tile, Tiling};
use crate::grid::{Cell, Geometry, GridPoint, Rect, STEPS, walk};

/// A move is allowed if its angle to the traffic is at most 90° plus this many radians.
const ANGLE_TOLERANCE: f64 = 0.005;
/// A line that runs through a cell for no more than this many cell widths only touches it.
const MIN_LENGTH_IN_CELL: f64 = 1e-6;
/// A flag in `OneWayRules::rules`: the cell and one of its neighbours forbid different steps.
const AT_RULE_CHANGE: u16 = 1 << 8;
/// The entry in `OneWayRules::tile_rules` for a tile whose cells forbid different steps.
const MIXED_RULES: u16 = u16::MAX;
/// The entry in `OneWayRules::zone_lists` for a cell that is in no zone.
const EMPTY_LIST: u32 = 0;

/// The forbidden directions of every cell.
///
/// `rules` and `zone_lists` are indexed like the costmap's array, including its border. Such an
/// index is called a *node*. Both start as zeros, so they take real memory only where zones are.
#[derive(Debug)]
pub(crate) struct OneWayRules {
    stride: usize,
    /// For each node, one bit for each of the eight `STEPS` that is forbidden, and
    /// `AT_RULE_CHANGE`.
    rules: Vec<u16>,
    tiling: Tiling,
    /// For each tile, the steps that all its cells forbid, or `MIXED_RULES`.
    tile_rules: Vec<u16>,
    /// For each node, the list of the zones that contain it, as the index of its head in `entries`.
    /// Nodes that are in the same zones share one list.
    zone_lists: Vec<u32>,
    /// The entries of all the linked lists. The one at `EMPTY_LIST` is not used.
    entries: Vec<ZoneEntry>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ZoneEntry {
    /// The zone's index in the list of all zones.
    zone: usize,
    /// The direction of its traffic, as a unit vector in the grid's frame.
    traffic: Vector2<f64>,
    /// The index of the list's next entry.
    next: u32,
}

impl ZoneEntry {
    fn forbids(&self, direction: Vector2<f64>) -> bool {
        self.traffic.dot(&direction) < -ANGLE_TOLERANCE.sin() * direction.norm()
    }
}

impl OneWayRules {
    /// `None` if no one-way zone contains a cell.
    pub(crate) fn new(zones: &[Zone], geometry: &Geometry) -> Option<Self> {
        if zones.iter().all(|zone| zone.one_way.is_none()) {
            return None;
        }
        let stride = geometry.width() + 2;
        let node_count = stride * (geometry.height() + 2);
        let tiling = Tiling::of(geometry);
        let mut one_way = Self {
            stride,
            tiling,
            tile_rules: vec![0; tiling.tiles()],
            rules: vec![0; node_count + SPARE_BYTES],
            zone_lists: vec![EMPTY_LIST; node_count],
            entries: vec![ZoneEntry::default()],
        };
        for (index, zone) in zones.iter().enumerate() {
            if let Some(heading) = zone.one_way {
                let (sin, cos) = (heading - geometry.origin().yaw).sin_cos();
                let entry = ZoneEntry {
                    zone: index,
                    traffic: Vector2::new(cos, sin),
                    next: EMPTY_LIST,
                };
                one_way.add_zone(entry, zone.cells(geometry));
            }
        }
        for zone in zones.iter().filter(|zone| zone.one_way.is_some()) {
            for cell in zone.cells(geometry) {
                one_way.flag_rule_changes_around(cell, geometry);
            }
            if let Some(area) = zone.cells(geometry).map(Rect::of).reduce(Rect::union) {
                one_way.summarise_tiles(area);
            }
        }
        (one_way.entries.len() > 1).then_some(one_way)
    }

    fn add_zone(&mut self, entry: ZoneEntry, cells: impl Iterator<Item = Cell>) {
        let mut forbidden_steps = 0;
        for (bit, &(dx, dy)) in STEPS.iter().enumerate() {
            if entry.forbids(Vector2::new(dx, dy).cast()) {
                forbidden_steps |= 1 << bit;
            }
        }
        // For each old list, the new list that has this zone in front of it.
        let mut new_lists = FxHashMap::default();
        for cell in cells {
            let node = self.node(cell);
            let next = self.zone_lists[node];
            self.rules[node] |= forbidden_steps;
            self.zone_lists[node] = *new_lists.entry(next).or_insert_with(|| {
                self.entries.push(ZoneEntry { next, ..entry });
                self.entries.len() as u32 - 1
            });
        }
    }

    fn flag_rule_changes_around(&mut self, cell: Cell, geometry: &Geometry) {
        let node = self.node(cell);
        for neighbour in STEPS.map(|(dx, dy)| cell.shifted(dx, dy)) {
            let neighbour_node = self.node(neighbour);
            if geometry.contains(neighbour)
                && self.forbidden_steps(neighbour_node) != self.forbidden_steps(node)
            {
                self.rules[node] |= AT_RULE_CHANGE;
                self.rules[neighbour_node] |= AT_RULE_CHANGE;
            }
        }
    }

    /// Fills in `tile_rules` for the tiles that have a cell in `area`.
    fn summarise_tiles(&mut self, area: Rect) {
        for tile in Tile::over(area) {
            let steps = self.forbidden_steps_by_cell(tile);
            let first = steps[0][0];
            self.tile_rules[self.tiling.index(tile)] = if steps == [[first; SIZE]; SIZE] {
                u16::from(first)
            } else {
                MIXED_RULES
            };
        }
    }

    fn node(&self, cell: Cell) -> usize {
        (cell.y + 1) as usize * self.stride + (cell.x + 1) as usize
    }

    /// One bit for each direction in which a step may neither start nor end at this node.
    #[inline]
    pub fn forbidden_steps(&self, node: usize) -> u8 {
        self.rules[node] as u8
    }

    /// The `forbidden_steps` that all cells of a tile have. Returns `None` if the cells differ.
    #[inline]
    pub fn forbidden_steps_throughout(&self, tile: Tile) -> Option<u8> {
        u8::try_from(self.tile_rules[self.tiling.index(tile)]).ok()
    }

    /// The `forbidden_steps` of each cell of a tile, row by row.
    pub fn forbidden_steps_by_cell(&self, tile: Tile) -> [[u8; SIZE]; SIZE] {
        let corner = self.node(tile.cell([0, 0]));
        let row_of_rules = |y: usize| {
            self.rules
                .get(corner + y * self.stride..)?
                .first_chunk::<SIZE>()
        };
        std::array::from_fn(|y| match row_of_rules(y) {
            Some(rules) => rules.map(|rule| rule as u8),
            None => [0; SIZE],
        })
    }

    /// A number that is the same for nodes in the same set of zones. `None` outside all zones.
    pub fn zone_set(&self, node: usize) -> Option<u32> {
        let list = self.zone_lists[node];
        (list != EMPTY_LIST).then_some(list)
    }

    /// Whether any of a node's eight neighbours has other `forbidden_steps` than the node itself.
    #[inline]
    pub fn is_at_rule_change(&self, node: usize) -> bool {
        self.rules[node] & AT_RULE_CHANGE != 0
    }

    /// The index of a zone that forbids moving in this direction in a cell of the map or its
    /// border.
    pub fn forbidding_zone(&self, cell: Cell, direction: Vector2<f64>) -> Option<usize> {
        let mut index = self.zone_lists[self.node(cell)];
        while index != EMPTY_LIST {
            let entry = &self.entries[index as usize];
            if entry.forbids(direction) {
                return Some(entry.zone);
            }
            index = entry.next;
        }
        None
    }

    /// Whether no part of a line on the map runs against the traffic.
    pub fn allows(&self, from: GridPoint, to: GridPoint) -> bool {
        walk(from, to, |cell, length| {
            length <= MIN_LENGTH_IN_CELL || self.forbidding_zone(cell, to - from).is_none()
        })
    }
}
