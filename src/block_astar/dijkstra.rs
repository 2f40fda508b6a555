//! The costs from one cell to many.

use rustc_hash::FxHashMap;

use super::backtrack::Descent;
use super::frontier::{Pause, Wave};
use super::heuristic::Estimate;
use super::{Limits, StopReason};
use crate::costmap::cost::{Graph, STRAIGHT};
use crate::grid::Cell;

/// Visits between looks at the limits and the targets.
const POLL_EVERY: u64 = 256;

#[derive(Default)]
pub(crate) struct Dijkstra {
    pub(super) wave: Wave,
    /// The straight and the diagonal steps from the source to the cells where measured paths have
    /// changed tile. Paths soon merge, so most of each is known.
    steps_to: FxHashMap<Cell, [u32; 2]>,
}

impl Dijkstra {
    /// Gives every cell that `source` reaches its cost.
    pub(super) fn cover(
        &mut self,
        graph: &Graph,
        source: Cell,
        limits: Limits,
    ) -> Result<(), StopReason> {
        self.run(graph, source, limits, |_| false)
    }

    /// Goes on until each target has its cost, or cannot be reached.
    pub fn reach(
        &mut self,
        graph: &Graph,
        source: Cell,
        targets: &[Cell],
        limits: Limits,
    ) -> Result<(), StopReason> {
        let mut pending = targets.iter().peekable();
        self.run(graph, source, limits, |wave| {
            let is_final = |&&cell: &&Cell| {
                wave.cost_at(graph, cell)
                    .is_some_and(|cost| cost <= wave.floor())
            };
            while pending.next_if(is_final).is_some() {}
            pending.peek().is_none()
        })
    }

    /// The cost and the length of the path to a target, in cells.
    pub fn measure(&mut self, graph: &Graph, target: Cell) -> Option<(f64, f64)> {
        let mut descent = Descent::new(&self.wave, graph, target)?;
        let (cost, mut steps, mut passed) = (descent.cost, [0u32; 2], Vec::new());
        while !self.steps_to.contains_key(&descent.cell) {
            passed.push((descent.cell, steps));
            if !descent.cross_tile(|_, direction| steps[direction % 2] += 1) {
                break;
            }
        }
        let rest = self.steps_to.get(&descent.cell).unwrap_or(&[0; 2]);
        let [straight, diagonal] = [steps[0] + rest[0], steps[1] + rest[1]];
        self.steps_to.extend(
            passed
                .into_iter()
                .map(|(cell, after)| (cell, [straight - after[0], diagonal - after[1]])),
        );
        let length = f64::from(straight) + std::f64::consts::SQRT_2 * f64::from(diagonal);
        Some((cost as f64 / f64::from(STRAIGHT), length))
    }

    fn run(
        &mut self,
        graph: &Graph,
        source: Cell,
        limits: Limits,
        mut is_done: impl FnMut(&Wave) -> bool,
    ) -> Result<(), StopReason> {
        limits.check()?;
        self.steps_to.clear();
        self.wave.reset(graph);
        self.wave.start(graph, &[source], &Estimate::NONE);
        while self
            .wave
            .spread(graph, &Estimate::NONE, u64::MAX, POLL_EVERY)
            != Pause::Settled
            && !is_done(&self.wave)
        {
            limits.check()?;
        }
        Ok(())
    }
}
