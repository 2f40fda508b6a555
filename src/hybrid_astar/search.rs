//! Bidirectional Hybrid A*: one tree grows from the start and another from the goal, until an
//! analytic expansion joins the two.
//!
//! A search finds its way out of a tight place far more easily than into one, so each end of the
//! path has a tree of its own. Also, if one end is enclosed, the search fails after an amount of
//! work that is bounded by the size of the enclosed region.
//!
//! The path is not proven to be the cheapest: the heuristic is weighted, and the search ends soon
//! after it finds its first path.

use super::analytic_expansion::connect;
use super::grid_pose::GridPose;
use super::motion_model::Vehicle;
use super::motion_primitives::TimeDirection::{self, Backward, Forward};
use super::obstacle_heuristic::ObstacleHeuristic;
use super::tree::{Endpoint, Thoroughness, Tree};
use super::tree_pair::{NodePair, TreeConnection, TreePair};
use crate::block_astar::{Limits, SearchError, StopReason};
use crate::grid::GridPoint;

/// The limit on a search's expansions. It bounds the memory, at about 150 bytes for each expansion.
pub(crate) const MAX_EXPANSIONS: u64 = 500_000;
/// The limit on the expansions of a search that has a finite cost limit, and so is only trying to
/// improve on a known path.
const MAX_EXPANSIONS_TO_IMPROVE: u64 = 1500;
/// A tree gives up after this many expansions at finer levels with nothing left at the coarse
/// level.
const MAX_FINE_ONLY_EXPANSIONS: u64 = 40_000;
/// After a path is found, the search looks for a cheaper one for this many expansions, plus the
/// expansions so far divided by `EXTRA_EXPANSIONS_DIVISOR`.
const MIN_EXTRA_EXPANSIONS: u64 = 20;
/// See `MIN_EXTRA_EXPANSIONS`.
const EXTRA_EXPANSIONS_DIVISOR: u64 = 8;
/// Timeout and cancellation are checked once in this many expansions, until a path is found.
const LIMIT_CHECK_INTERVAL: u64 = 256;
/// A direct curve from the start is tried to at most this many of the goals.
const MAX_DIRECT_GOALS: usize = 8;
/// A curve between nearby nodes of the two trees may cost about this multiple of a straight line.
const MAX_DETOUR_RATIO: f64 = 1.5;
/// In a thorough search, each tree tries a random node of the other once in this many iterations.
const RANDOM_CONNECTION_INTERVAL: u64 = 8;
/// 2^64 divided by the golden ratio. Its multiples are spread evenly (Fibonacci hashing).
const FIBONACCI_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Why Hybrid A* found no path.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HybridError {
    /// Not even the footprint's inscribed circle gets through, or the search was stopped.
    Search(SearchError),
    /// One of the two trees could not grow any farther.
    TooTight {
        /// True for the tree from the start, and false for the tree from the goal.
        from_start: bool,
        /// The position of the footprint's incentre where the tree came closest to the other end.
        at: GridPoint,
    },
    /// The search used all of its expansions.
    ExpansionLimit,
}

impl From<StopReason> for HybridError {
    fn from(stop: StopReason) -> Self {
        Self::Search(stop.into())
    }
}

/// A path that Hybrid A* has found.
pub(crate) struct HybridSolution {
    /// The index of the endpoint at which the path starts, among the starts that the search was
    /// given.
    pub start_index: usize,
    /// The poses from that start to one of the goals, including both.
    pub path: Vec<GridPose>,
}

pub(crate) struct HybridAStar<'a> {
    pub vehicle: &'a Vehicle<'a>,
    pub limits: Limits<'a>,
    /// Only paths that cost less than this limit are looked for. It may be infinite.
    pub cost_limit_cells: f64,
    /// The limit on the expansions of each search that has no cost limit. It is at most
    /// `MAX_EXPANSIONS`.
    pub max_expansions: u64,
    /// The number of expansions so far. Each call of `run` adds to it.
    pub expansions: u64,
}

impl<'a> HybridAStar<'a> {
    /// Finds a path from one of `starts` to one of `goals`.
    ///
    /// Each list must have at least one endpoint, and should have its cheapest endpoint first. The
    /// footprint must fit at every endpoint.
    pub fn run(
        &mut self,
        starts: &[Endpoint],
        goals: &[Endpoint],
    ) -> Result<HybridSolution, HybridError> {
        // First try to join the best start directly to the best few goals.
        let start = &starts[0];
        let best_goals = goals
            .iter()
            .take(MAX_DIRECT_GOALS)
            .filter(|goal| goal.cost <= goals[0].cost);
        let mut cost_limit_cells = self.cost_limit_cells;
        let mut best_direct = None;
        for goal in best_goals {
            let ends = [&start.pose, &goal.pose];
            let curve_cost_limit = cost_limit_cells - start.cost - goal.cost;
            if let Some(connection) = connect(self.vehicle, ends, [None; 2], curve_cost_limit) {
                cost_limit_cells = start.cost + connection.cost + goal.cost;
                best_direct = Some(connection);
            }
        }
        let Some(direct) = best_direct else {
            return self.search_with_retry(starts, goals);
        };

        if !direct.is_near_optimal
            && let Ok(cheaper) = self.search(starts, goals, cost_limit_cells, Thoroughness::Normal)
        {
            return Ok(cheaper);
        }
        Ok(HybridSolution {
            start_index: 0,
            path: direct.path,
        })
    }

    /// Runs a normal search, and then a thorough search if that may help. A robot that cannot turn
    /// on the spot may need an exact approach that starts far out in open space.
    fn search_with_retry(
        &mut self,
        starts: &[Endpoint],
        goals: &[Endpoint],
    ) -> Result<HybridSolution, HybridError> {
        let cost_limit_cells = self.cost_limit_cells;
        let result = self.search(starts, goals, cost_limit_cells, Thoroughness::Normal);
        if matches!(result, Err(HybridError::TooTight { .. }))
            && cost_limit_cells.is_infinite()
            && !self.vehicle.capabilities.can_turn_on_the_spot
        {
            return self.search(starts, goals, cost_limit_cells, Thoroughness::Thorough);
        }
        result
    }

    /// Expands the two trees in turn, and tries to join them after each expansion.
    fn search(
        &mut self,
        starts: &[Endpoint],
        goals: &[Endpoint],
        mut cost_limit_cells: f64,
        thoroughness: Thoroughness,
    ) -> Result<HybridSolution, HybridError> {
        let mut trees = self.create_trees(starts, goals, thoroughness)?;
        let mut last_iteration = if cost_limit_cells.is_finite() {
            MAX_EXPANSIONS_TO_IMPROVE
        } else {
            self.max_expansions
        };
        let mut best: Option<TreeConnection> = None;
        let mut failure = HybridError::ExpansionLimit;
        for iteration in 0u64.. {
            if iteration % LIMIT_CHECK_INTERVAL == 0 && best.is_none() {
                self.limits.check()?;
            }
            let direction = if iteration % 2 == 0 {
                Forward
            } else {
                Backward
            };
            let tree = trees.tree_mut(direction);
            let expanded = match tree.expand_next(cost_limit_cells)? {
                Some(expanded) if tree.fine_only_expansions < MAX_FINE_ONLY_EXPANSIONS => expanded,
                _ => {
                    failure = self.too_tight_error(tree, direction);
                    break;
                }
            };
            self.expansions += 1;
            trees.record(direction, expanded);

            let mut try_to_connect = |other_node: u32, max_detour_ratio: f64| {
                let nodes = NodePair::new(direction, expanded.node, other_node);
                let connection = trees.try_to_connect(nodes, max_detour_ratio, cost_limit_cells);
                if let Some(connection) = connection {
                    cost_limit_cells = connection.total_cost;
                    best = Some(connection);
                    let extra = iteration / EXTRA_EXPANSIONS_DIVISOR + MIN_EXTRA_EXPANSIONS;
                    last_iteration = last_iteration.min(iteration + extra);
                }
            };
            for other_node in trees.other_nodes_ahead(direction, expanded.node) {
                try_to_connect(other_node, MAX_DETOUR_RATIO);
            }
            // The last resort is a curve of any length to a pseudo-random node of the other tree.
            // Two consecutive iterations try this, so that each tree gets a turn.
            if thoroughness == Thoroughness::Thorough && iteration % RANDOM_CONNECTION_INTERVAL < 2
            {
                let other_tree = trees.tree(direction.opposite());
                try_to_connect(pseudo_random_node(other_tree, iteration), f64::INFINITY);
            }
            if iteration >= last_iteration {
                break;
            }
        }
        let connection = best.ok_or(failure)?;
        Ok(trees.solution_through(connection))
    }

    /// Creates both trees with their heuristics. Fails early if the heuristics show that the start
    /// or the goal is enclosed.
    fn create_trees(
        &self,
        starts: &[Endpoint],
        goals: &[Endpoint],
        thoroughness: Thoroughness,
    ) -> Result<TreePair<'a>, HybridError> {
        let vehicle = self.vehicle;
        let checker = &vehicle.checker;
        let limits = self.limits;
        let mut to_goal = ObstacleHeuristic::new(checker, goals, &starts[0].pose, Forward, limits);
        let mut to_start =
            ObstacleHeuristic::new(checker, starts, &goals[0].pose, Backward, limits);
        ObstacleHeuristic::check_connected(&mut to_goal, &mut to_start)
            .map_err(HybridError::Search)?;

        let start_tree = Tree::new(vehicle, to_goal, starts, Forward, thoroughness)?;
        let goal_tree = Tree::new(vehicle, to_start, goals, Backward, thoroughness)?;
        Ok(TreePair::new(vehicle, start_tree, goal_tree))
    }

    /// The error for a tree that cannot grow any farther.
    fn too_tight_error(&self, tree: &Tree, direction: TimeDirection) -> HybridError {
        HybridError::TooTight {
            from_start: direction == Forward,
            at: self.vehicle.checker.incentre_at(tree.closest_pose()),
        }
    }
}

/// The index of a node of `tree`. It depends only on `seed` and on the size of the tree.
fn pseudo_random_node(tree: &Tree, seed: u64) -> u32 {
    let hash = (seed.wrapping_mul(FIBONACCI_MULTIPLIER) >> 32) as u32;
    hash % tree.node_count()
}
