//! The costmap as a graph: its moves, and what they cost in fixed point.

use super::price::CostModel;
use crate::costmap::costs::Costmap;
use crate::costmap::one_way::OneWay;
use crate::grid::{Cell, STEPS};

/// The cost of a straight step on free cells. `DIAGONAL / STRAIGHT` is √2 to nine digits, and
/// rounding a graded step to this scale errs by under 0.004 %.
pub(crate) const STRAIGHT: u32 = 27_720;
pub(crate) const DIAGONAL: u32 = 39_202;
/// The half step of a blocked cell: more than any real step, and safe to add up a few times.
pub(crate) const BLOCKED: u32 = 1 << 28;

/// An eighth of a turn anticlockwise from +x, so that odd directions are diagonal.
pub(crate) type Direction = usize;

/// A set of directions, one bit each.
pub(crate) struct Moves(pub u8);

impl Iterator for Moves {
    type Item = Direction;

    fn next(&mut self) -> Option<Direction> {
        let direction = (self.0 != 0).then_some(self.0.trailing_zeros() as usize % 8);
        self.0 &= self.0.wrapping_sub(1);
        direction
    }
}

/// Nodes are indices into the padded cost array. A step costs the same both ways, but one-way zones
/// may allow only one.
#[derive(Clone)]
pub(crate) struct Graph<'a> {
    pub costmap: &'a Costmap,
    pub model: CostModel,
    pub costs: &'a [u8],
    offsets: [isize; 8],
    /// Half of a straight and of a diagonal step, by cost byte. A step is one half from each end.
    pub halves: [[u32; 256]; 2],
    one_way: Option<&'a OneWay>,
    /// Whether each move stands for the step that comes the other way.
    pub is_reversed: bool,
}

/// A graph on which every step is allowed in both directions. A technique that relies on that takes
/// this type.
pub(crate) struct TwoWay<'a>(Graph<'a>);

impl<'a> std::ops::Deref for TwoWay<'a> {
    type Target = Graph<'a>;

    fn deref(&self) -> &Graph<'a> {
        &self.0
    }
}

impl<'a> Graph<'a> {
    pub fn new(costmap: &'a Costmap, model: CostModel) -> Self {
        let halves = [STRAIGHT, DIAGONAL].map(|length| {
            std::array::from_fn(|cost| {
                ((f64::from(length / 2) * model.price(cost as u8) + 0.5) as u32).min(BLOCKED)
            })
        });
        let offsets = STEPS.map(|(dx, dy)| dy as isize * costmap.stride() as isize + dx as isize);
        let (costs, one_way) = (costmap.padded(), costmap.one_way());
        Self { costmap, model, costs, offsets, halves, one_way, is_reversed: false }
    }

    /// The same without its one-way zones. No path is lost, and none costs more.
    pub fn two_way(&self) -> TwoWay<'a> {
        TwoWay(Self { one_way: None, ..self.clone() })
    }

    /// The graph whose paths are those of this one, from their ends back to their starts.
    pub fn reversed(&self) -> Self {
        Self { is_reversed: !self.is_reversed, ..self.clone() }
    }

    pub fn is_directed(&self) -> bool {
        self.one_way.is_some()
    }

    pub fn is_passable(&self, cell: Cell) -> bool {
        self.passable(self.costmap.index(cell))
    }

    pub fn passable(&self, node: usize) -> bool {
        self.halves[0][usize::from(self.costs[node])] < BLOCKED
    }

    /// The node that lies `cells` away in a direction.
    pub fn towards(&self, node: usize, direction: Direction, cells: u32) -> usize {
        node.wrapping_add_signed(self.offsets[direction % 8] * cells as isize)
    }

    pub fn step_cost(&self, node: usize, direction: Direction) -> u32 {
        let halves = &self.halves[direction % 2];
        halves[usize::from(self.costs[node])]
            + halves[usize::from(self.costs[self.towards(node, direction, 1)])]
    }

    pub fn legal_moves(&self, node: usize) -> Moves {
        Moves(self.open_moves(node).0 & !self.banned_moves(node))
    }

    /// With no regard to one-way zones. A diagonal step needs both cells beside it, so that nothing
    /// slips between corners.
    fn open_moves(&self, node: usize) -> Moves {
        let open = (0..8).fold(0u8, |open, d| open | u8::from(self.passable(self.towards(node, d, 1))) << d);
        let diagonal = open & open.rotate_left(1) & open.rotate_right(1) & 0b1010_1010;
        Moves(open & 0b0101_0101 | if self.model.diagonals { diagonal } else { 0 })
    }

    /// A bit for each move that a one-way zone at either of its ends forbids.
    pub fn banned_moves(&self, node: usize) -> u8 {
        let Some(one_way) = self.one_way else { return 0 };
        let bans = |node| one_way.bans(node).rotate_left(4 * u32::from(self.is_reversed));
        if !one_way.is_border(node) {
            return bans(node);
        }
        (0..STEPS.len()).fold(bans(node), |all, d| all | bans(self.towards(node, d, 1)) & 1 << d)
    }

    /// Whether one-way zones treat the cells of a node's 3 × 3 block differently.
    #[inline]
    pub fn is_at_zone_border(&self, node: usize) -> bool {
        self.one_way.is_some_and(|one_way| one_way.is_border(node))
    }
}
