//! The costmap as a graph: its moves, and what they cost in fixed point.

use super::cost_model::CostModel;
use super::fixed_point::FixedPointCosts;
use crate::costmap::cost_values::LETHAL;
use crate::costmap::costmap::Costmap;
use crate::costmap::layers::one_way::OneWay;
use crate::grid::tiles::{SIZE, Tile};
use crate::grid::{Cell, STEPS};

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
    pub tariff: FixedPointCosts,
    one_way: Option<&'a OneWay>,
    /// Whether each move stands for the step that comes the other way.
    pub is_reversed: bool,
}

/// A graph on which every step is allowed in both directions. A technique that relies on that takes
/// this type.
pub(crate) struct UndirectedGraph<'a>(Graph<'a>);

impl<'a> std::ops::Deref for UndirectedGraph<'a> {
    type Target = Graph<'a>;

    fn deref(&self) -> &Graph<'a> {
        &self.0
    }
}

impl<'a> Graph<'a> {
    pub fn new(costmap: &'a Costmap, model: CostModel) -> Self {
        let offsets = STEPS.map(|(dx, dy)| dy as isize * costmap.stride() as isize + dx as isize);
        let (costs, one_way) = (costmap.padded(), costmap.one_way());
        Self {
            costmap,
            model,
            costs,
            offsets,
            tariff: FixedPointCosts::new(model),
            one_way,
            is_reversed: false,
        }
    }

    /// The same without its one-way zones. No path is lost, and none costs more.
    pub fn undirected(&self) -> UndirectedGraph<'a> {
        UndirectedGraph(Self {
            one_way: None,
            ..self.clone()
        })
    }

    /// The graph whose paths are those of this one, from their ends back to their starts.
    pub fn reversed(&self) -> Self {
        Self {
            is_reversed: !self.is_reversed,
            ..self.clone()
        }
    }

    pub fn is_directed(&self) -> bool {
        self.one_way.is_some()
    }

    pub fn is_passable(&self, cell: Cell) -> bool {
        self.passable(self.costmap.index(cell))
    }

    pub fn passable(&self, node: usize) -> bool {
        !self.tariff.is_blocked(self.costs[node])
    }

    /// The node that lies `cells` away in a direction.
    pub fn towards(&self, node: usize, direction: Direction, cells: u32) -> usize {
        node.wrapping_add_signed(self.offsets[direction % 8] * cells as isize)
    }

    /// Whether or not it is legal.
    #[inline]
    pub fn step_cost(&self, node: usize, direction: Direction) -> u32 {
        let half = |node: usize| self.tariff.half(direction % 2 == 1, self.costs[node]);
        half(node) + half(self.towards(node, direction, 1))
    }

    /// The way to a straight and to a diagonal neighbour, among passable cells of one cost.
    pub fn steps_on(&self, cost: u8) -> [u32; 2] {
        let [straight, diagonal] =
            [false, true].map(|is_diagonal| 2 * self.tariff.half(is_diagonal, cost));
        [
            straight,
            if self.model.diagonals {
                diagonal
            } else {
                2 * straight
            },
        ]
    }

    /// The cost of all a tile's cells, if that is the same and passable, and no step is forbidden.
    #[inline]
    pub fn uniform_cost(&self, tile: Tile) -> Option<u8> {
        let cost = self.costmap.uniform_tiles().cost(tile)?;
        (!self.tariff.is_blocked(cost) && self.bans_in(tile).is_none()).then_some(cost)
    }

    /// By rows. What lies past the border is never reached.
    #[inline]
    pub fn costs_in(&self, tile: Tile) -> [[u8; SIZE]; SIZE] {
        let corner = self.costmap.index(tile.cell([0, 0]));
        let row = |y: usize| {
            self.costs
                .get(corner + y * self.costmap.stride()..)?
                .first_chunk()
                .copied()
        };
        std::array::from_fn(|y| row(y).unwrap_or([LETHAL; SIZE]))
    }

    /// For each of a tile's cells, a bit for each move that may not start or end there, if there are any.
    #[inline]
    pub fn bans_in(&self, tile: Tile) -> Option<[[u8; SIZE]; SIZE]> {
        let block = self
            .one_way?
            .block_of_bans(self.costmap.index(tile.cell([0, 0])))?;
        Some(block.map(|row| row.map(|bans| bans.rotate_left(4 * u32::from(self.is_reversed)))))
    }

    #[inline]
    pub fn is_legal(&self, node: usize, direction: Direction) -> bool {
        let is_open = |turn: usize| self.passable(self.towards(node, direction + turn, 1));
        is_open(0)
            && (direction.is_multiple_of(2) || self.model.diagonals && is_open(1) && is_open(7))
            && self.banned_moves(node) >> direction & 1 == 0
    }

    pub fn legal_moves(&self, node: usize) -> Moves {
        Moves(self.open_moves(node).0 & !self.banned_moves(node))
    }

    /// With no regard to one-way zones. A diagonal step needs both cells beside it, so that nothing
    /// slips between corners.
    fn open_moves(&self, node: usize) -> Moves {
        let open = (0..8).fold(0u8, |open, d| {
            open | u8::from(self.passable(self.towards(node, d, 1))) << d
        });
        let diagonal = open & open.rotate_left(1) & open.rotate_right(1) & 0b1010_1010;
        Moves(open & 0b0101_0101 | if self.model.diagonals { diagonal } else { 0 })
    }

    /// A bit for each move that a one-way zone at either of its ends forbids.
    pub fn banned_moves(&self, node: usize) -> u8 {
        let Some(one_way) = self.one_way else {
            return 0;
        };
        let bans = |node| {
            one_way
                .bans(node)
                .rotate_left(4 * u32::from(self.is_reversed))
        };
        if !one_way.is_border(node) {
            return bans(node);
        }
        (0..STEPS.len()).fold(bans(node), |all, d| {
            all | bans(self.towards(node, d, 1)) & 1 << d
        })
    }

    /// Whether one-way zones treat the cells of a node's 3 × 3 block differently.
    #[inline]
    pub fn is_at_zone_border(&self, node: usize) -> bool {
        self.one_way.is_some_and(|one_way| one_way.is_border(node))
    }
}
