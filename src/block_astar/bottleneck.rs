//! The widest way between two places, and where that is tightest.
//!
//! Each end grows a region, always by the widest cell on its rim (Prim's order), and the two take
//! turns. Why it is exact: an end takes a narrow cell only when all of its rim is as narrow, so no
//! way out of it is wider. Among equally wide cells it heads for the other end, so once the smaller
//! region is full and left, the two soon meet.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Limits, StopReason};
use crate::costmap::Obstacle;
use crate::costmap::cost::{Direction, Graph};
use crate::grid::{Cell, STEPS};

/// How much room a step has, from the least to the most. Where everything is shut, the way leads
/// through what is easiest to take away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Clearance {
    Shut(Obstacle),
    /// The squared distance to the nearest obstacle, in cells.
    Narrow(u32),
    /// There is room for the robot, but a one-way zone forbids that step.
    Against,
    Open,
}

/// The tightest step of a way: into `cell`, in that direction of travel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bottleneck {
    pub width: Clearance,
    pub cell: Cell,
    pub direction: Direction,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    width: Clearance,
    to_go: Reverse<u32>,
    node: u32,
    /// The tightest before it.
    bottleneck: u32,
    direction: u8,
}

const QUEUED: u8 = 1;
const TAKEN: u8 = 2;

struct Region<'a> {
    /// It is reversed for the region of the goal.
    graph: Graph<'a>,
    target: Cell,
    rim: BinaryHeap<Entry>,
    /// These two take memory only where they are touched.
    states: Vec<u8>,
    /// For each node of the region, the number of the tightest step on the way to it, from 1.
    neck_of: Vec<u32>,
}

pub(crate) struct BottleneckSearch<'a> {
    pub graph: &'a Graph<'a>,
    /// The room at a cell of the map.
    pub width_at: &'a dyn Fn(Cell) -> Clearance,
    /// Whether the way may run against one-way zones.
    pub may_go_against: bool,
    pub limits: Limits<'a>,
}

impl<'a> BottleneckSearch<'a> {
    /// There is at least one cell of the map at each end. Nothing if one-way zones alone part them.
    pub fn bottleneck(
        &self,
        [starts, goals]: [&[Cell]; 2],
    ) -> Result<Option<Bottleneck>, StopReason> {
        let mut necks = Vec::new();
        let mut own = self.region(self.graph.clone(), starts, goals[0], &mut necks);
        let mut other = self.region(self.graph.reversed(), goals, starts[0], &mut necks);
        let (mut own, mut other) = (&mut own, &mut other);
        for turn in 0u64.. {
            if turn.is_multiple_of(256) {
                self.limits.check()?;
            }
            let Some(Entry {
                width,
                node,
                mut bottleneck,
                direction,
                ..
            }) = own.take()
            else {
                break;
            };
            let (node, cell) = (node as usize, self.graph.costmap.cell(node as usize));
            // Of equal ones the last counts. Those before it may only have led along a wall.
            if width < Clearance::Open && width <= necks[bottleneck as usize - 1].width {
                let direction =
                    (usize::from(direction) + 4 * usize::from(own.graph.is_reversed)) % 8;
                necks.push(Bottleneck {
                    width,
                    cell,
                    direction,
                });
                bottleneck = necks.len() as u32;
            }
            if other.neck_of[node] > 0 {
                let both =
                    [bottleneck, other.neck_of[node]].map(|number| necks[number as usize - 1]);
                return Ok(both.into_iter().min_by_key(|bottleneck| bottleneck.width));
            }
            own.neck_of[node] = bottleneck;
            self.spread(own, cell, bottleneck);
            std::mem::swap(&mut own, &mut other);
        }
        Ok(None)
    }

    fn region(
        &self,
        graph: Graph<'a>,
        seeds: &[Cell],
        target: Cell,
        necks: &mut Vec<Bottleneck>,
    ) -> Region<'a> {
        let (states, neck_of) = (vec![0; graph.costs.len()], vec![0; graph.costs.len()]);
        let mut region = Region {
            graph,
            target,
            rim: BinaryHeap::new(),
            states,
            neck_of,
        };
        for &cell in seeds {
            let (width, node) = ((self.width_at)(cell), self.graph.costmap.index(cell));
            necks.push(Bottleneck {
                width,
                cell,
                direction: 0,
            });
            (region.states[node], region.neck_of[node]) = (QUEUED, necks.len() as u32);
            region.offer(cell, width, necks.len() as u32, 0);
        }
        region
    }

    fn spread(&self, region: &mut Region, cell: Cell, bottleneck: u32) {
        let costmap = self.graph.costmap;
        let (node, beside) = (costmap.index(cell), |d: Direction| {
            cell.shifted(STEPS[d % 8].0, STEPS[d % 8].1)
        });
        let bans = region.graph.banned_moves(node);
        // Elsewhere two straight steps do all that a diagonal one can.
        let needs_diagonals =
            self.graph.model.diagonals && (bans != 0 || self.graph.is_at_zone_border(node));
        for direction in (0..8).step_by(if needs_diagonals { 1 } else { 2 }) {
            let (next, is_banned) = (beside(direction), bans >> direction & 1 == 1);
            if !costmap.geometry().contains(next)
                || region.states[costmap.index(next)] != 0
                || is_banned && !self.may_go_against
            {
                continue;
            }
            let own = (self.width_at)(next);
            let sides = [1, 7]
                .into_iter()
                .filter(|_| direction % 2 == 1)
                .map(|turn| (self.width_at)(beside(direction + turn)));
            let width = sides
                .chain(is_banned.then_some(Clearance::Against))
                .fold(own, Clearance::min);
            // Another step into it may be wider.
            region.states[costmap.index(next)] = if width == own { QUEUED } else { 0 };
            region.offer(next, width, bottleneck, direction as u8);
        }
    }
}

impl Region<'_> {
    fn offer(&mut self, cell: Cell, width: Clearance, bottleneck: u32, direction: u8) {
        let to_go = Reverse((cell.squared_distance(self.target) as f32).to_bits());
        self.rim.push(Entry {
            width,
            to_go,
            node: self.graph.costmap.index(cell) as u32,
            bottleneck,
            direction,
        });
    }

    fn take(&mut self) -> Option<Entry> {
        let states = &mut self.states;
        std::iter::from_fn(|| self.rim.pop())
            .find(|entry| std::mem::replace(&mut states[entry.node as usize], TAKEN) != TAKEN)
    }
}
