//! A* itself: a wave that is drawn towards the goal, and a slower one that comes to meet it.

use std::sync::Arc;

use super::frontier::{Pause, Wave};
use super::heuristic::Estimate;
use super::{Landmarks, Limits, SearchError, backtrack};
use crate::costmap::cost::Graph;
use crate::grid::Cell;
use crate::params::Heuristic;

/// Visits between looks at the clock, the cancel flag and the flood.
const POLL_EVERY: u64 = 512;
/// The flood's visits at each look. A sealed goal is found after 32 visits for each of the flood's.
const FLOOD_BUDGET: u64 = 16;

/// The memory that searches share.
#[derive(Default)]
pub(crate) struct BlockAStar {
    pub(super) wave: Wave,
    /// Spreads slowly from the goal, to find a sealed one without a search of all the rest.
    pub(super) flood: Wave,
    /// Used only on the costs that they fit.
    pub landmarks: Option<Arc<Landmarks>>,
    pub expansions: u64,
}

impl BlockAStar {
    /// The cheapest path from any of `starts` to `goal`, with every cell on it. All are passable.
    /// What was flooded from earlier goals stays so.
    pub(super) fn astar(
        &mut self,
        graph: &Graph,
        (starts, goal): (&[Cell], Cell),
        kind: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, SearchError> {
        let Self {
            wave,
            flood,
            landmarks,
            expansions,
        } = self;
        let landmarks = landmarks.as_deref().filter(|tables| tables.fit(graph));
        let estimate = Estimate::new(
            goal,
            kind,
            landmarks.map(|tables| tables.towards(graph, goal)),
        );
        wave.reset(graph);
        wave.start(graph, starts, &estimate);
        let (mut best, mut flooding) = (wave.cost_at(graph, goal), Flooding::NotYet);
        loop {
            let pause = wave.spread(graph, &estimate, best.unwrap_or(u64::MAX), POLL_EVERY);
            *expansions += std::mem::take(&mut wave.visits);
            match pause {
                Pause::Settled => {
                    return backtrack::path_to(wave, graph, goal).ok_or(SearchError::StartEnclosed);
                }
                Pause::AtGoal => best = wave.cost_at(graph, goal),
                Pause::OutOfVisits => {
                    limits.check()?;
                    if best.is_none() && flooding.proves_sealed(flood, graph, (starts, goal)) {
                        return Err(SearchError::GoalEnclosed);
                    }
                }
            }
        }
    }

    /// The cells that the last search reached, for pictures.
    pub fn searched_cells<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Cell> + 'a {
        self.wave.cells(graph)
    }
}

#[derive(PartialEq)]
enum Flooding {
    NotYet,
    Spreading,
    Over,
}

impl Flooding {
    /// Spreads a little. True once the goal's region is full, and holds none of the starts.
    fn proves_sealed(
        &mut self,
        flood: &mut Wave,
        graph: &Graph,
        (starts, goal): (&[Cell], Cell),
    ) -> bool {
        let reversed = graph.reversed();
        if *self == Self::NotYet {
            flood.start(&reversed, &[goal], &Estimate::NONE);
            *self = Self::Spreading;
        }
        if *self == Self::Over
            || flood.spread(&reversed, &Estimate::NONE, u64::MAX, FLOOD_BUDGET) != Pause::Settled
        {
            return false;
        }
        *self = Self::Over;
        starts
            .iter()
            .all(|&start| flood.cost_at(&reversed, start).is_none())
    }
}
