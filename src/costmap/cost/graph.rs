//! The costmap as a 4-connected or 8-connected graph: which steps between cells are allowed, and
//! what they cost in fixed point.

use super::cost_model::CostModel;
use super::fixed_point::{FixedPointCosts, StepKind};
use crate::costmap::cost_values::LETHAL;
use crate::costmap::costmap::Costmap;
use crate::costmap::layers::one_way::OneWayRules;
use crate::grid::tiles::{SIZE, Tile};
use crate::grid::{Cell, STEPS};

/// The direction of a step, as an index into `STEPS`. It counts eighths of a turn anticlockwise
/// from +x, so the odd directions are diagonal.
pub(crate) type Direction = usize;

/// The number of directions.
const DIRECTION_COUNT: usize = STEPS.len();
/// Adding this to a direction turns it by 45° to the left.
const TURN_LEFT: usize = 1;
/// Adding this to a direction turns it by 45° to the right, modulo a full turn.
const TURN_RIGHT: usize = DIRECTION_COUNT - 1;
/// Rotating a direction mask by this many bits replaces each direction with its opposite.
const HALF_TURN: u32 = 4;

/// The direction mask of the four straight directions. In a direction mask, bit `d` stands for
/// direction `d`.
const STRAIGHT_DIRECTIONS: u8 = 0b0101_0101;
/// The direction mask of the four diagonal directions.
const DIAGONAL_DIRECTIONS: u8 = 0b1010_1010;

/// An iterator over the directions in a direction mask, in increasing order.
pub(crate) struct DirectionIter {
    remaining: u8,
}

impl Iterator for DirectionIter {
    type Item = Direction;

    fn next(&mut self) -> Option<Direction> {
        if self.remaining == 0 {
            return None;
        }
        // The remainder changes nothing, but shows the compiler that the result can index `STEPS`.
        let direction = self.remaining.trailing_zeros() as usize % DIRECTION_COUNT;
        // This clears the lowest set bit.
        self.remaining &= self.remaining - 1;
        Some(direction)
    }
}

/// What all cells of a uniform tile have in common.
#[derive(Clone, Copy)]
pub(crate) struct UniformCells {
    pub cost_byte: u8,
    /// The mask of the directions that one-way zones forbid.
    pub forbidden_steps: u8,
}

/// The graph that the grid search runs on. A node is the index of a cell in `costs`.
///
/// A step costs the same in both directions, but a one-way zone may allow only one of the two.
#[derive(Clone)]
pub(crate) struct Graph<'a> {
    pub costmap: &'a Costmap,
    pub model: CostModel,
    /// The cost bytes of the costmap, including its lethal border.
    pub costs: &'a [u8],
    /// For each direction, the difference between a node and its neighbour in that direction.
    neighbour_offsets: [isize; DIRECTION_COUNT],
    /// `model` in fixed point.
    pub tariff: FixedPointCosts,
    /// `None` if there are no one-way zones, or if this graph ignores them.
    one_way: Option<&'a OneWayRules>,
    /// Whether every edge is reversed, as a search from the goal needs. A step from A to B in a
    /// reversed graph stands for the robot driving from B to A.
    pub is_reversed: bool,
}

/// A graph in which every allowed step is also allowed in the opposite direction. An algorithm that
/// relies on this property takes this type.
pub(crate) struct UndirectedGraph<'a>(Graph<'a>);

impl<'a> std::ops::Deref for UndirectedGraph<'a> {
    type Target = Graph<'a>;

    fn deref(&self) -> &Graph<'a> {
        &self.0
    }
}

impl<'a> Graph<'a> {
    pub fn new(costmap: &'a Costmap, model: CostModel) -> Self {
        let stride = costmap.stride() as isize;
        Self {
            costmap,
            model,
            costs: costmap.bordered(),
            neighbour_offsets: STEPS.map(|(dx, dy)| dy as isize * stride + dx as isize),
            tariff: FixedPointCosts::new(model),
            one_way: costmap.one_way(),
            is_reversed: false,
        }
    }

    /// This graph without its one-way zones. Every path of this graph is also a path of the result,
    /// with the same cost.
    pub fn undirected(&self) -> UndirectedGraph<'a> {
        UndirectedGraph(Self {
            one_way: None,
            ..self.clone()
        })
    }

    /// This graph with every edge reversed.
    pub fn reversed(&self) -> Self {
        Self {
            is_reversed: !self.is_reversed,
            ..self.clone()
        }
    }

    /// Whether the graph has one-way zones.
    pub fn is_directed(&self) -> bool {
        self.one_way.is_some()
    }

    /// Whether a path may enter `cell`, which must be on the map or its border.
    pub fn is_passable(&self, cell: Cell) -> bool {
        self.passable(self.costmap.index(cell))
    }

    /// Whether a path may enter `node`.
    pub fn passable(&self, node: usize) -> bool {
        !self.tariff.is_blocked(self.costs[node])
    }

    /// The node that is `steps` steps away from `node`. `direction` is taken modulo a full turn.
    pub fn towards(&self, node: usize, direction: Direction, steps: u32) -> usize {
        let offset = self.neighbour_offsets[direction % DIRECTION_COUNT];
        node.wrapping_add_signed(offset * steps as isize)
    }

    /// The cost of one step from `node`. This does not check that the step is allowed.
    #[inline]
    pub fn step_cost(&self, node: usize, direction: Direction) -> u32 {
        let kind = if is_straight(direction) {
            StepKind::Straight
        } else {
            StepKind::Diagonal
        };
        let neighbour = self.towards(node, direction, 1);
        self.tariff.half_step_cost(kind, self.costs[node])
            + self.tariff.half_step_cost(kind, self.costs[neighbour])
    }

    /// The costs `[straight, diagonal]` of reaching a straight and a diagonal neighbour, where all
    /// cells are passable and have `cost_byte`. On a 4-connected grid, reaching a diagonal
    /// neighbour takes two straight steps.
    pub fn steps_on(&self, cost_byte: u8) -> [u32; 2] {
        let straight = 2 * self.tariff.half_step_cost(StepKind::Straight, cost_byte);
        let diagonal = if self.model.diagonals {
            2 * self.tariff.half_step_cost(StepKind::Diagonal, cost_byte)
        } else {
            2 * straight
        };
        [straight, diagonal]
    }

    /// What all cells of `tile` share. Returns `None` if the cells differ in their cost or in the
    /// steps that they forbid, or if they are blocked.
    #[inline]
    pub fn uniform_cells(&self, tile: Tile) -> Option<UniformCells> {
        let cost_byte = self.costmap.uniform_tiles().cost(tile)?;
        if self.tariff.is_blocked(cost_byte) {
            return None;
        }
        let forbidden_steps = match self.one_way {
            Some(one_way) => self.to_graph_directions(one_way.forbidden_steps_throughout(tile)?),
            None => 0,
        };
        Some(UniformCells {
            cost_byte,
            forbidden_steps,
        })
    }

    /// The cost bytes of `tile`, row by row. Where the tile extends past the costmap's lethal
    /// border, the values have no meaning, but no search can reach those cells.
    #[inline]
    pub fn costs_in(&self, tile: Tile) -> [[u8; SIZE]; SIZE] {
        let corner = self.costmap.index(tile.cell([0, 0]));
        let row = |y: usize| {
            let row_start = corner + y * self.costmap.stride();
            self.costs.get(row_start..)?.first_chunk().copied()
        };
        std::array::from_fn(|y| row(y).unwrap_or([LETHAL; SIZE]))
    }

    /// For each cell of `tile`, row by row, the mask of the directions in which one-way zones
    /// forbid a step to start or end at that cell. Returns `None` if no direction is forbidden in
    /// the tile.
    #[inline]
    pub fn forbidden_steps_in(&self, tile: Tile) -> Option<[[u8; SIZE]; SIZE]> {
        let one_way = self.one_way?;
        match one_way.forbidden_steps_throughout(tile) {
            Some(0) => None,
            Some(mask) => Some([[self.to_graph_directions(mask); SIZE]; SIZE]),
            None => {
                let masks = one_way.forbidden_steps_by_cell(tile);
                Some(masks.map(|row| row.map(|mask| self.to_graph_directions(mask))))
            }
        }
    }

    /// Whether the step from `node` in `direction` is allowed. See `legal_moves` for the rules.
    #[inline]
    pub fn is_legal(&self, node: usize, direction: Direction) -> bool {
        let is_passable_towards = |towards| self.passable(self.towards(node, towards, 1));
        let is_diagonal_allowed = || {
            self.model.diagonals
                && is_passable_towards(direction + TURN_LEFT)
                && is_passable_towards(direction + TURN_RIGHT)
        };
        is_passable_towards(direction)
            && (is_straight(direction) || is_diagonal_allowed())
            && (self.forbidden_moves(node) >> direction) & 1 == 0
    }

    /// The directions of all allowed steps from `node`.
    ///
    /// A step must end on a passable cell and obey the one-way zones. A diagonal step also needs
    /// both cells beside it to be passable, so that no path cuts the corner of a blocked cell.
    pub fn legal_moves(&self, node: usize) -> DirectionIter {
        DirectionIter {
            remaining: self.unblocked_directions(node) & !self.forbidden_moves(node),
        }
    }

    /// The mask of the directions in which a step from `node` is allowed, ignoring one-way zones.
    fn unblocked_directions(&self, node: usize) -> u8 {
        let mut passable = 0u8;
        for direction in 0..DIRECTION_COUNT {
            let neighbour = self.towards(node, direction, 1);
            passable |= u8::from(self.passable(neighbour)) << direction;
        }
        let straight = passable & STRAIGHT_DIRECTIONS;
        let both_sides_passable = passable.rotate_left(1) & passable.rotate_right(1);
        let diagonal = passable & both_sides_passable & DIAGONAL_DIRECTIONS;
        if self.model.diagonals {
            straight | diagonal
        } else {
            straight
        }
    }

    /// The mask of the directions in which a one-way zone forbids a step from `node`. A zone at
    /// either end of the step can forbid it.
    pub fn forbidden_moves(&self, node: usize) -> u8 {
        let Some(one_way) = self.one_way else {
            return 0;
        };
        let forbidden_at = |node| self.to_graph_directions(one_way.forbidden_steps(node));
        let mut forbidden = forbidden_at(node);
        // Away from the border of a zone, all neighbours have the same mask as the node.
        if one_way.is_at_rule_change(node) {
            for direction in 0..DIRECTION_COUNT {
                let neighbour = self.towards(node, direction, 1);
                forbidden |= forbidden_at(neighbour) & (1 << direction);
            }
        }
        forbidden
    }

    /// Whether one-way zones forbid other directions at a neighbour of `node` than at `node`
    /// itself.
    #[inline]
    pub fn is_at_rule_change(&self, node: usize) -> bool {
        self.one_way
            .is_some_and(|one_way| one_way.is_at_rule_change(node))
    }

    /// Converts a mask of the robot's driving directions to a mask of this graph's step directions.
    /// The two are opposite in a reversed graph, and equal otherwise.
    #[inline]
    fn to_graph_directions(&self, mask: u8) -> u8 {
        mask.rotate_left(HALF_TURN * u32::from(self.is_reversed))
    }
}

/// Whether `direction` runs along an axis of the grid and not diagonally.
#[inline]
fn is_straight(direction: Direction) -> bool {
    direction.is_multiple_of(2)
}
