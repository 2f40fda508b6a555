//! Reads a path off a wave, by going downhill through the tiles' fields.

use fearless_simd::{Level, dispatch};

use super::frontier::{Record, Wave};
use super::tile_sweep::{Field, NEVER};
use super::uniform_tile;
use crate::costmap::cost::{Direction, Graph};
use crate::grid::tiles::{SIZE, Spot, Tile};
use crate::grid::{Cell, STEPS};

/// The path from a seed to a cell, with every cell on it.
pub(super) fn path_to(wave: &Wave, graph: &Graph, end: Cell) -> Option<Vec<Cell>> {
    let (mut descent, mut path) = (Descent::new(wave, graph, end)?, Vec::with_capacity(1024));
    path.push(end);
    while descent.cross_tile(|cell, _| path.push(cell)) {}
    path.reverse();
    Some(path)
}

/// A walk from a reached cell back to a seed.
pub(super) struct Descent<'a> {
    wave: &'a Wave,
    graph: &'a Graph<'a>,
    /// Its moves are the steps that lead to a cell, turned round.
    reversed: Graph<'a>,
    pub cell: Cell,
    /// What is left.
    pub cost: u64,
    /// Tried first, which keeps a path straight where several cost the same.
    heading: Direction,
    /// The record in which the walk has come to an end.
    spent: Option<&'a Record>,
}

impl<'a> Descent<'a> {
    pub fn new(wave: &'a Wave, graph: &'a Graph<'a>, cell: Cell) -> Option<Self> {
        let cost = wave.cost_at(graph, cell)?;
        Some(Self {
            wave,
            graph,
            reversed: graph.reversed(),
            cell,
            cost,
            heading: 0,
            spent: None,
        })
    }

    /// Takes the steps that lie in one tile, and tells where each leads. False at a seed.
    pub fn cross_tile(&mut self, mut tell: impl FnMut(Cell, Direction)) -> bool {
        let (wave, spent, is_over) = (self.wave, self.spent, self.cost == 0);
        let records = Tile::holding(self.cell).flat_map(|tile| wave.records_of(tile));
        for record in records
            .filter(|&record| !is_over && spent.is_none_or(|spent| !std::ptr::eq(spent, record)))
        {
            let entry = record.tile.spot(self.cell);
            let tell = |spot, heading| tell(record.tile.cell(spot), heading);
            let exit = match self
                .graph
                .uniform_cost(record.tile)
                .filter(|_| !record.is_seeded)
            {
                Some(cost) => {
                    self.over_uniform_tile(record, entry, self.graph.steps_on(cost), tell)
                }
                None => self.down_field(record, entry, tell),
            };
            if let Some((spot, cost)) = exit {
                (self.cell, self.cost) = (record.tile.cell(spot), record.base() + u64::from(cost));
                self.spent = Some(record);
                return true;
            }
        }
        false
    }

    /// Where the walk leaves a tile, and the cost there. Nothing if this is not the way on.
    fn down_field(
        &mut self,
        record: &Record,
        entry: Spot,
        mut tell: impl FnMut(Spot, Direction),
    ) -> Option<(Spot, u32)> {
        let field = self.wave.field(self.graph, record);
        if record.base() + u64::from(field[entry[1]][entry[0]]) > self.cost {
            return None;
        }
        let (mut spot, mut node) = (entry, self.graph.costmap.index(self.cell));
        while let Some((next, heading)) = self.step_down(&field, spot, node) {
            (spot, node, self.heading) = (next, self.graph.towards(node, heading, 1), heading);
            tell(spot, heading);
        }
        (spot != entry).then_some((spot, field[spot[1]][spot[0]]))
    }

    /// The same with no field: it makes for the cheapest cell of the sides that accounts for the cost.
    fn over_uniform_tile(
        &mut self,
        record: &Record,
        entry: Spot,
        steps: [u32; 2],
        mut tell: impl FnMut(Spot, Direction),
    ) -> Option<(Spot, u32)> {
        let left = self
            .cost
            .checked_sub(record.base())?
            .min(u64::from(NEVER - 1)) as u32;
        let (exit, cost) = dispatch!(Level::new(), simd => uniform_tile::source(simd, steps, &record.sides, entry, left))?;
        let mut spot = entry;
        let [dx, dy] = [0, 1].map(|axis| exit[axis] as i32 - entry[axis] as i32);
        let slanted = dx.abs().min(dy.abs()) * i32::from(self.graph.model.diagonals);
        let (x, y) = (dx.signum(), dy.signum());
        let mut legs = [
            ((x, y), slanted),
            ((x, 0), dx.abs() - slanted),
            ((0, y), dy.abs() - slanted),
        ];
        if STEPS[self.heading] != (x, y) {
            legs.rotate_left(1);
        }
        for (step, count) in legs.into_iter().filter(|&(_, count)| count > 0) {
            self.heading = STEPS.iter().position(|&other| other == step)?;
            for _ in 0..count {
                spot = [
                    spot[0].wrapping_add_signed(step.0 as isize),
                    spot[1].wrapping_add_signed(step.1 as isize),
                ];
                tell(spot, self.heading);
            }
        }
        Some((exit, cost))
    }

    /// A neighbour in the tile that accounts for a cell's cost.
    #[inline]
    fn step_down(&self, field: &Field, [x, y]: Spot, node: usize) -> Option<(Spot, Direction)> {
        [0, 1, 7, 2, 6, 3, 5, 4].into_iter().find_map(|turn| {
            let heading = (self.heading + turn) % 8;
            let (dx, dy) = STEPS[heading];
            let next = [
                x.wrapping_add_signed(dx as isize),
                y.wrapping_add_signed(dy as isize),
            ];
            let is_way = next[0] < SIZE
                && next[1] < SIZE
                && field[next[1]][next[0]] + self.graph.step_cost(node, heading) == field[y][x]
                && self.reversed.is_legal(node, heading);
            is_way.then_some((next, heading))
        })
    }
}
