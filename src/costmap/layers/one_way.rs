//! The one-way zones on the grid: which steps and which lines they forbid.

use nalgebra::Vector2;
use rustc_hash::FxHashMap;

use super::zones::Zone;
use crate::costmap::cost_values::SPARE;
use crate::grid::{Cell, Geometry, GridPoint, STEPS, walk};

/// How far past a right angle to the traffic a move may point, in radians.
const LEEWAY: f64 = 0.005;
/// A line is in a cell if more of it is than this, which rounding could put there.
const GRAZE: f64 = 1e-6;
/// In a rule, beside a bit for each forbidden direction: a neighbour has other bits.
const BORDER: u16 = 1 << 8;

/// Its arrays are laid out as the padded costs, and take memory only where there are zones.
#[derive(Debug)]
pub(crate) struct OneWay {
    stride: usize,
    rules: Vec<u16>,
    /// For each cell, the link of the last zone that holds it. 0 is none.
    last: Vec<u32>,
    links: Vec<TransformStamped>,
}

/// Cells that are in the same zones share their chain of these.
#[derive(Clone, Copy, Debug, Default)]
struct TransformStamped {
    zone: usize,
    /// A unit vector, along the grid's axes.
    traffic: Vector2<f64>,
    previous: u32,
}

impl TransformStamped {
    fn forbids(&self, way: Vector2<f64>) -> bool {
        self.traffic.dot(&way) < -LEEWAY.sin() * way.norm()
    }
}

impl OneWay {
    /// Nothing if no one-way zone holds a cell.
    pub(crate) fn new(zones: &[Zone], geometry: &Geometry) -> Option<Self> {
        let headings = || {
            zones
                .iter()
                .enumerate()
                .filter_map(|(index, zone)| Some((index, zone.one_way?)))
        };
        headings().next()?;
        let (stride, rows) = (geometry.width() + 2, geometry.height() + 2);
        let (rules, last, links) = (
            vec![0; stride * rows + SPARE],
            vec![0; stride * rows],
            vec![TransformStamped::default()],
        );
        let mut one_way = Self {
            stride,
            rules,
            last,
            links,
        };
        for (zone, heading) in headings() {
            let (sin, cos) = (heading - geometry.origin().yaw).sin_cos();
            one_way.lay(
                TransformStamped {
                    zone,
                    traffic: Vector2::new(cos, sin),
                    previous: 0,
                },
                zones[zone].cells(geometry),
            );
        }
        for cell in headings().flat_map(|(zone, _)| zones[zone].cells(geometry)) {
            one_way.find_borders(cell, geometry);
        }
        (one_way.links.len() > 1).then_some(one_way)
    }

    fn lay(&mut self, link: TransformStamped, cells: impl Iterator<Item = Cell>) {
        let forbids = |direction: usize| {
            link.forbids(Vector2::new(STEPS[direction].0, STEPS[direction].1).cast())
        };
        let bans = (0..8).fold(0, |bans, direction| {
            bans | u16::from(forbids(direction)) << direction
        });
        let mut extended = FxHashMap::default();
        for cell in cells {
            let node = self.node(cell);
            let previous = self.last[node];
            self.rules[node] |= bans;
            self.last[node] = *extended.entry(previous).or_insert_with(|| {
                self.links.push(TransformStamped { previous, ..link });
                self.links.len() as u32 - 1
            });
        }
    }

    fn find_borders(&mut self, cell: Cell, geometry: &Geometry) {
        for next in STEPS.map(|(dx, dy)| cell.shifted(dx, dy)) {
            if geometry.contains(next) && self.bans(self.node(next)) != self.bans(self.node(cell)) {
                for node in [cell, next].map(|cell| self.node(cell)) {
                    self.rules[node] |= BORDER;
                }
            }
        }
    }

    fn node(&self, cell: Cell) -> usize {
        (cell.y + 1) as usize * self.stride + (cell.x + 1) as usize
    }

    /// A bit for each direction in which no step may start or end at a node.
    #[inline]
    pub fn bans(&self, node: usize) -> u8 {
        self.rules[node] as u8
    }

    /// Those of the 8 × 8 nodes from `corner` on, by rows, if there are any.
    pub fn block_of_bans(&self, corner: usize) -> Option<[[u8; 8]; 8]> {
        let row = |y: usize| {
            self.rules
                .get(corner + y * self.stride..)?
                .first_chunk::<8>()
        };
        let block =
            std::array::from_fn(|y| row(y).map_or([0; 8], |rules| rules.map(|rule| rule as u8)));
        Some(block).filter(|block| *block != [[0; 8]; 8])
    }

    /// A number that the nodes in the same zones share, or nothing outside them all.
    pub fn aisle(&self, node: usize) -> Option<u32> {
        Some(self.last[node]).filter(|&link| link > 0)
    }

    /// Whether the bans differ within a node's 3 × 3 block.
    #[inline]
    pub fn is_border(&self, node: usize) -> bool {
        self.rules[node] & BORDER != 0
    }

    /// The index of a zone that forbids moving that way in a cell of the map or its border.
    pub fn against(&self, cell: Cell, way: Vector2<f64>) -> Option<usize> {
        let link = |number: u32| (number > 0).then(|| &self.links[number as usize]);
        let mut chain =
            std::iter::successors(link(self.last[self.node(cell)]), |last| link(last.previous));
        chain.find(|link| link.forbids(way)).map(|link| link.zone)
    }

    /// Whether no part of a line on the map runs against the traffic.
    pub fn allows(&self, from: GridPoint, to: GridPoint) -> bool {
        walk(from, to, |cell, length| {
            length <= GRAZE || self.against(cell, to - from).is_none()
        })
    }
}
