//! The cost to go for the outline's heart alone, on a coarse grid. It knows the walls, but not the steering.
//!
//! A block is open if the heart fits in any of its cells. So where the guide finds no way there is
//! none. It is an A* from the far end, which is resumed whenever a block is asked for that it has
//! not settled (Silver's reverse resumable A*).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nalgebra::Vector2;

use super::collision_checker::CollisionChecker;
use crate::block_astar::{Limits, StopReason};
use crate::grid::{Cell, GridPoint, STEPS};

/// Prices are kept in sixteenths, and costs in those for a step of 10 or a diagonal of 14.
const PRICE_UNIT: f64 = 16.0;
const STEP_LENGTHS: [u32; 2] = [10, 14];
const SHUT: u16 = u16::MAX;
/// For a step against the traffic at the very end of a zone, where the heart may be in it and the
/// origin not. In cells: more than any way round.
const WRONG_WAY: f64 = 4000.0;
/// The blocks over which the way's direction is taken.
const LOOK_AHEAD: usize = 4;
/// What `states` holds besides the direction of the next block.
const REACHED: u8 = 8;
const SETTLED: u8 = 16;
const END: u8 = 32;

pub(super) struct Guide<'a> {
    checker: &'a CollisionChecker<'a>,
    limits: Limits<'a>,
    /// A block's side in cells.
    side: usize,
    /// The blocks lie inside a shut border. These arrays take memory only where they are touched.
    stride: usize,
    prices: Vec<u16>,
    costs: Vec<u32>,
    states: Vec<u8>,
    open: BinaryHeap<Reverse<u64>>,
    /// The block that the A* heads for.
    target: [usize; 2],
    /// 1 if its ways lead to its ends, and -1 if they come from them.
    time: f64,
    settled: usize,
}

/// The cost to go from a point, and the direction in which the way leaves it.
pub(super) struct Advice {
    pub cost: f64,
    pub direction: Vector2<f64>,
}

impl<'a> Guide<'a> {
    /// It will be asked for the way to the cheapest of `ends`, mostly from near `target`.
    pub fn new(
        checker: &'a CollisionChecker<'a>,
        ends: impl Iterator<Item = (GridPoint, f64)>,
        target: GridPoint,
        time: f64,
        limits: Limits<'a>,
    ) -> Self {
        let (side, geometry) = (
            (checker.outline.inner / 1.5).round().max(1.0) as usize,
            checker.costmap.geometry(),
        );
        let [stride, rows] =
            [geometry.width(), geometry.height()].map(|cells| cells.div_ceil(side) + 2);
        let mut guide = Self {
            checker,
            limits,
            side,
            stride,
            prices: vec![0; stride * rows],
            costs: vec![0; stride * rows],
            states: vec![0; stride * rows],
            open: BinaryHeap::new(),
            target: [target.x, target.y].map(|v| v as usize / side + 1),
            time,
            settled: 0,
        };
        for (end, cost) in ends {
            let block = guide.block_at(end);
            guide.reach(
                block,
                [block % stride, block / stride],
                (cost / guide.unit()) as u32,
                END,
            );
        }
        guide
    }

    /// Whether two guides that lead to each other's ends find a way. The work is bounded by the smaller region.
    pub fn meet(&mut self, other: &mut Self) -> Result<Option<usize>, StopReason> {
        loop {
            for (number, [one, another]) in [[0, 1], [1, 0]].into_iter().enumerate() {
                let guides = [&mut *self, &mut *other];
                let Some(block) = guides[one].settle_next()? else {
                    return Ok(Some(number));
                };
                if guides[another].states[block] != 0 {
                    return Ok(None);
                }
            }
        }
    }

    /// Nothing if there is no way. The point is on the map.
    pub fn advise(&mut self, point: GridPoint) -> Result<Option<Advice>, StopReason> {
        let block = self.block_at(point);
        while self.states[block] & SETTLED == 0 {
            if self.price(block) == SHUT || self.settle_next()?.is_none() {
                return Ok(None);
            }
        }
        let (mut ahead, mut way) = (block, Vector2::zeros());
        for _ in 0..LOOK_AHEAD {
            if self.states[ahead] & END == 0 {
                let (dx, dy) = STEPS[usize::from(self.states[ahead] % 8)];
                (ahead, way) = (self.beside(ahead, (dx, dy)), way + Vector2::new(dx, dy));
            }
        }
        let (direction, side) = (
            way.cast::<f64>().try_normalize(0.0).unwrap_or_default(),
            self.side as f64,
        );
        let off_centre = point
            .coords
            .map(|v| v - f64::from((v / side) as i32) * side - side / 2.0);
        let saved = off_centre.dot(&direction) * f64::from(self.prices[block]) / PRICE_UNIT;
        Ok(Some(Advice {
            cost: (f64::from(self.costs[block]) * self.unit() - saved).max(0.0),
            direction,
        }))
    }

    /// The cells of free space that a unit of `costs` stands for.
    fn unit(&self) -> f64 {
        self.side as f64 / PRICE_UNIT / f64::from(STEP_LENGTHS[0])
    }

    fn block_at(&self, point: GridPoint) -> usize {
        let [x, y] = [point.x, point.y].map(|v| (v as u32 / self.side as u32) as usize + 1);
        y * self.stride + x
    }

    fn beside(&self, block: usize, (dx, dy): (i32, i32)) -> usize {
        block.wrapping_add_signed(dy as isize * self.stride as isize + dx as isize)
    }

    fn settle_next(&mut self) -> Result<Option<usize>, StopReason> {
        let popped =
            std::iter::from_fn(|| self.open.pop()).map(|Reverse(entry)| entry as u32 as usize);
        let Some(block) = popped
            .into_iter()
            .find(|&block| self.states[block] & SETTLED == 0)
        else {
            return Ok(None);
        };
        self.states[block] |= SETTLED;
        self.settled += 1;
        if self.settled.is_multiple_of(4096) {
            self.limits.check()?;
        }
        let (x, y) = (
            (block as u32 % self.stride as u32) as i32,
            (block as u32 / self.stride as u32) as i32,
        );
        let (own, prices) = (
            self.price(block),
            STEPS.map(|step| self.price(self.beside(block, step))),
        );
        for (direction, (dx, dy)) in STEPS.into_iter().enumerate() {
            let is_open = |turn: usize| prices[(direction + turn) % 8] != SHUT;
            if is_open(0)
                && (direction % 2 == 0 || is_open(1) || is_open(7))
                && let Some(toll) = self.toll([x, y], (dx, dy))
            {
                let step = (u32::from(own) + u32::from(prices[direction]))
                    * STEP_LENGTHS[direction % 2]
                    / 2;
                let (next, place) = (
                    self.beside(block, (dx, dy)),
                    [x + dx, y + dy].map(|v| v as usize),
                );
                self.reach(
                    next,
                    place,
                    self.costs[block].saturating_add(step + toll),
                    (direction as u8 + 4) % 8,
                );
            }
        }
        Ok(Some(block))
    }

    /// What one-way zones add to the step between a block and a neighbour. Nothing if they forbid it.
    #[inline]
    fn toll(&self, [x, y]: [i32; 2], (dx, dy): (i32, i32)) -> Option<u32> {
        let Some(one_way) = self.checker.costmap.one_way() else {
            return Some(0);
        };
        let (side, step) = (self.side as f64, Vector2::new(dx, dy).cast::<f64>());
        let (middle, way) = (
            Cell::new(x - 1, y - 1).centre() * side,
            -self.time * step.normalize(),
        );
        let is_against = |at: GridPoint| {
            self.checker.costmap.geometry().covers(at)
                && one_way.against(Cell::containing(at), way).is_some()
        };
        if !(0..self.side).any(|cells| is_against(middle + step * cells as f64)) {
            return Some(0);
        }
        // The origin may be out of the zone, ahead or behind, but only where it has room.
        let costmap = self.checker.costmap;
        let needs = (costmap.robot_shape().inscribed_radius() / costmap.geometry().resolution()
            - side / 2.0)
            .max(0.0);
        let can_leave = |way: Vector2<f64>| {
            (0..=(self.checker.outline.heart.norm() + 1.5 * side).ceil() as u32)
                .map(|cells| middle + way * f64::from(cells))
                .take_while(|&at| self.checker.field.distance(at) > needs)
                .any(|at| !is_against(at))
        };
        (can_leave(way) || can_leave(-way)).then(|| (WRONG_WAY / self.unit()) as u32)
    }

    #[inline]
    fn reach(&mut self, block: usize, [x, y]: [usize; 2], cost: u32, next: u8) {
        if self.states[block] == 0 || cost < self.costs[block] {
            (self.costs[block], self.states[block]) = (cost, REACHED | next);
            let [dx, dy] =
                [x.abs_diff(self.target[0]), y.abs_diff(self.target[1])].map(|v| v as u32);
            let octile =
                STEP_LENGTHS[0] * dx.max(dy) + (STEP_LENGTHS[1] - STEP_LENGTHS[0]) * dx.min(dy);
            self.open.push(Reverse(
                u64::from(cost.saturating_add(octile * PRICE_UNIT as u32)) << 32 | block as u64,
            ));
        }
    }

    #[inline]
    fn price(&mut self, block: usize) -> u16 {
        if self.prices[block] == 0 {
            self.prices[block] = (self.survey(block) * PRICE_UNIT) as u16;
        }
        self.prices[block]
    }

    /// The rate at the block's roomiest cell. Its middle stands for it where walls are far, or all round.
    fn survey(&self, block: usize) -> f64 {
        let (side, field) = (self.side as f64, &self.checker.field);
        let corner = GridPoint::new(
            (block % self.stride) as f64 - 1.0,
            (block / self.stride) as f64 - 1.0,
        ) * side;
        let middle = corner + Vector2::repeat(side / 2.0);
        let spare = field.distance(middle) - self.checker.outline.inner;
        if self.checker.costmap.geometry().covers(middle)
            && spare.abs() > side + 0.5
            && (spare > 0.0 || field.distance(middle) < field.range as f64)
        {
            return self.checker.best_rate(middle);
        }
        let cells = (0..self.side).flat_map(|y| {
            (0..self.side).map(move |x| Vector2::new(x as f64 + 0.5, y as f64 + 0.5))
        });
        let rated = cells.map(|offset| (field.distance(corner + offset), offset));
        let roomiest = rated
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .unwrap_or_default();
        self.checker.best_rate(corner + roomiest.1)
    }
}
