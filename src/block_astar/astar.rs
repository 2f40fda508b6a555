//! The entry points and the main loop of Block A*.
//!
//! The loop expands a [`Frontier`] from the start until no open tile can lead to a cheaper path to
//! the goal. Three things are added to that:
//!
//! - **Goal tolerance.** If the goal's cell cannot be reached, the other cells within the tolerance
//!   are tried, nearest first.
//! - **The goal flood.** A second frontier grows slowly from the goal, on the reversed graph and
//!   with no heuristic. If it runs out of tiles without reaching the start, the goal is enclosed.
//!   So the work for an enclosed goal depends on the size of the goal's region, not of the map.
//! - **Backward search.** A landmark beyond the target of a search guides the search along one
//!   narrow line. A landmark behind the source gives an equally high bound at the source, but rates
//!   all paths that lead away from it alike, so the search fans out. If the best landmark is behind
//!   the start, the search therefore runs from the goal to the start. This is exact because a
//!   cheapest path on the reversed graph, read from its end, is a cheapest path on the graph.

use std::sync::Arc;

use super::frontier::{ExpansionOutcome, Frontier, NO_COST_LIMIT};
use super::heuristic::TileHeuristic;
use super::{GoalArea, Landmarks, Limits, SearchError, StopReason, backtrack};
use crate::costmap::cost::Graph;
use crate::grid::Cell;
use crate::params::Heuristic;

/// How many tiles the search expands before it checks its limits and advances the goal flood.
const EXPANSIONS_PER_BATCH: u64 = 512;
/// How many tiles the goal flood expands after each batch: one for every 32 of the search.
const FLOOD_EXPANSIONS_PER_BATCH: u64 = 16;

/// The Block A* search. It keeps its memory from one search to the next.
#[derive(Default)]
pub(crate) struct BlockAStar {
    frontier: Frontier,
    /// Grows slowly from the goal, to detect an enclosed goal without searching the rest of the
    /// map.
    goal_flood: Frontier,
    /// The landmark tables. A search ignores them if their bounds do not hold on its graph.
    pub landmarks: Option<Arc<Landmarks>>,
    /// A running count of expanded tiles, without those of the goal flood. The caller resets it.
    pub expansions: u64,
}

impl BlockAStar {
    /// The cheapest path from `start` to the goal's cell or, if there is none, to the reachable
    /// cell of the goal area that is nearest to the goal. `start` must be passable.
    pub fn nearest_path(
        &mut self,
        graph: &Graph,
        (start, goal_area): (Cell, GoalArea),
        heuristic: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, SearchError> {
        self.goal_flood.reset(graph);
        let mut last_failure = None;
        for ring in goal_area.passable_rings(graph) {
            limits.check()?;
            for goal in ring {
                if last_failure.is_none()
                    && let Some(path) =
                        self.try_backward_search(graph, start, goal, heuristic, limits)?
                {
                    return Ok(path);
                }
                if self.is_known_unreachable(graph, goal, last_failure) {
                    continue;
                }
                match self.search(graph, &[start], goal, heuristic, limits) {
                    Err(SearchError::GoalEnclosed) => {
                        last_failure = Some(SearchError::GoalEnclosed);
                    }
                    Err(SearchError::StartEnclosed) => {
                        // The goal flood may be unfinished, and then a later one cannot extend it.
                        self.goal_flood.reset(graph);
                        last_failure = Some(SearchError::StartEnclosed);
                    }
                    outcome => return outcome,
                }
            }
        }
        Err(last_failure.unwrap_or(SearchError::GoalBlocked))
    }

    /// The cheapest path from `start` to any of `goals`. It takes one search, which runs from all
    /// the goals back to the start.
    pub fn cheapest_path(
        &mut self,
        graph: &Graph,
        (start, goals): (Cell, &[Cell]),
        heuristic: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, SearchError> {
        self.goal_flood.reset(graph);
        let mut path = self.search(&graph.reversed(), goals, start, heuristic, limits)?;
        path.reverse();
        Ok(path)
    }

    /// The cells that the last search reached, for drawing in pictures.
    pub fn searched_cells<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Cell> + 'a {
        self.frontier.reached_cells(graph)
    }

    /// Whether the searches that have failed so far prove that `goal` cannot be reached either.
    /// Each failure rules out a whole region, so that no region is explored twice.
    fn is_known_unreachable(
        &self,
        graph: &Graph,
        goal: Cell,
        last_failure: Option<SearchError>,
    ) -> bool {
        if last_failure == Some(SearchError::StartEnclosed) {
            // The frontier covers every cell that the start can reach.
            self.frontier.cost_at(graph, goal).is_none()
        } else {
            // The goal flood covers only cells that the start cannot reach.
            self.goal_flood.cost_at(&graph.reversed(), goal).is_some()
        }
    }

    /// Finds the path from `start` to `goal` by a search from `goal`, if the landmarks favour that.
    ///
    /// Returns `None` if they do not, or if there is no path. The goal flood must be empty before
    /// the call. With `None` it is empty afterwards too, so a forward search can find the cause.
    fn try_backward_search(
        &mut self,
        graph: &Graph,
        start: Cell,
        goal: Cell,
        heuristic: Heuristic,
        limits: Limits,
    ) -> Result<Option<Vec<Cell>>, StopReason> {
        let is_favoured = self.landmarks.as_deref().is_some_and(|landmarks| {
            landmarks.fit(graph) && landmarks.best_is_behind_start(graph, start, goal)
        });
        if !is_favoured {
            return Ok(None);
        }
        match self.search(&graph.reversed(), &[goal], start, heuristic, limits) {
            Ok(mut path) => {
                path.reverse();
                Ok(Some(path))
            }
            Err(SearchError::Stopped(reason)) => Err(reason),
            Err(_enclosed) => {
                self.goal_flood.reset(graph);
                Ok(None)
            }
        }
    }

    /// One A* search. Returns every cell of the cheapest path from any of `starts` to `goal`.
    ///
    /// `starts` and `goal` must be passable. The goal flood is not reset, so it keeps the regions
    /// of earlier goals.
    fn search(
        &mut self,
        graph: &Graph,
        starts: &[Cell],
        goal: Cell,
        heuristic: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, SearchError> {
        let landmark_bounds = match self.landmarks.as_deref() {
            Some(landmarks) if landmarks.fit(graph) => Some(landmarks.bounds_to(graph, goal)),
            _ => None,
        };
        let heuristic = TileHeuristic::new(goal, heuristic, landmark_bounds);
        let frontier = &mut self.frontier;
        frontier.reset(graph);
        frontier.add_sources(graph, starts, &heuristic);

        let mut goal_cost = frontier.cost_at(graph, goal);
        let mut flood_phase = FloodPhase::NotStarted;
        loop {
            let cost_limit = goal_cost.unwrap_or(NO_COST_LIMIT);
            let outcome = frontier.expand(graph, &heuristic, cost_limit, EXPANSIONS_PER_BATCH);
            self.expansions += frontier.take_expansion_count();
            match outcome {
                ExpansionOutcome::Finished => {
                    return backtrack::path_to(frontier, graph, goal)
                        .ok_or(SearchError::StartEnclosed);
                }
                ExpansionOutcome::GoalTileExpanded => goal_cost = frontier.cost_at(graph, goal),
                ExpansionOutcome::BatchEnded => {
                    limits.check()?;
                    if goal_cost.is_none() {
                        flood_phase.advance(&mut self.goal_flood, graph, starts, goal)?;
                    }
                }
            }
        }
    }
}

/// How far the goal flood has come during one search.
#[derive(Clone, Copy, PartialEq)]
enum FloodPhase {
    NotStarted,
    Growing,
    /// The flood covers every cell from which the goal can be reached.
    Complete,
}

impl FloodPhase {
    /// Expands a few tiles of the goal flood. Fails with [`SearchError::GoalEnclosed`] if that
    /// completes the flood, and the flood contains none of `starts`.
    fn advance(
        &mut self,
        goal_flood: &mut Frontier,
        graph: &Graph,
        starts: &[Cell],
        goal: Cell,
    ) -> Result<(), SearchError> {
        if *self == Self::Complete {
            return Ok(());
        }
        let reversed = graph.reversed();
        if *self == Self::NotStarted {
            goal_flood.add_sources(&reversed, &[goal], &TileHeuristic::ZERO);
            *self = Self::Growing;
        }
        let outcome = goal_flood.expand(
            &reversed,
            &TileHeuristic::ZERO,
            NO_COST_LIMIT,
            FLOOD_EXPANSIONS_PER_BATCH,
        );
        if outcome != ExpansionOutcome::Finished {
            return Ok(());
        }
        *self = Self::Complete;
        let contains_a_start = starts
            .iter()
            .any(|&start| goal_flood.cost_at(&reversed, start).is_some());
        if contains_a_start {
            Ok(())
        } else {
            Err(SearchError::GoalEnclosed)
        }
    }
}
