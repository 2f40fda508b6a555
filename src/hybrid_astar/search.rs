//! Bidirectional Hybrid A*: one tree grows from the start and another from the goal, until an
//! analytic expansion joins the two.
//!
//! A search finds its way out of a tight place far more easily than into one, so each end of the
//! path has a tree of its own. Also, if one end is enclosed, the search fails after an amount of
//! work that is bounded by the size of the enclosed region. If both ends are in large regions, and
//! the openings between them are too tight, `openings` bounds the work by the size of the openings.
//!
//! The path is not proven to be the cheapest: the heuristic is weighted, and the search ends soon
//! after it finds its first path.

use super::analytic_expansion::connect;
use super::enclosure::Enclosure;
use super::grid_pose::GridPose;
use super::motion_model::Vehicle;
use super::motion_primitives::TimeDirection::{self, Backward, Forward};
use super::obstacle_heuristic::{BlockGrid, ObstacleHeuristic};
use super::openings::{Outcome, StallMonitor};
use super::tree::{Endpoint, Tree};
use super::tree_pair::{MAX_DETOUR_RATIO, NodePair, TreeConnection, TreePair};
use crate::block_astar::{Limits, SearchError, StopReason};
use crate::grid::GridPoint;

/// The limit on a search's expansions. It bounds the memory, at about 150 bytes for each expansion.
pub(crate) const MAX_EXPANSIONS: u64 = 500_000;
/// The limit on the expansions of a search that has a finite cost limit, and so is only trying to
/// improve on a known path.
const MAX_EXPANSIONS_TO_IMPROVE: u64 = 1500;
/// After a path is found, the search looks for a cheaper one for this many expansions, plus the
/// expansions so far divided by `EXTRA_EXPANSIONS_DIVISOR`.
const MIN_EXTRA_EXPANSIONS: u64 = 20;
/// See `MIN_EXTRA_EXPANSIONS`.
const EXTRA_EXPANSIONS_DIVISOR: u64 = 8;
/// Timeout and cancellation are checked once in this many expansions, until a path is found.
const LIMIT_CHECK_INTERVAL: u64 = 256;
/// A direct curve from the start is tried to at most this many of the goals.
const MAX_DIRECT_GOALS: usize = 8;
/// While a tree is thorough or seems enclosed, a curve to a random node is tried once in this many
/// iterations. The number shares no factor with the intervals at which the trees take turns.
const RANDOM_CONNECTION_INTERVAL: u64 = 5;
/// When a tree cannot grow any farther, curves are tried between at most this many pairs of nodes.
const MAX_LAST_CONNECTIONS: u64 = 1000;

/// Why Hybrid A* found no path.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HybridError {
    /// Not even the footprint's inscribed circle gets through, or the search was stopped.
    Search(SearchError),
    /// One of the two trees could not grow any farther, or every opening between them has turned
    /// out to be too tight.
    TooTight {
        /// True for the tree from the start, and false for the tree from the goal.
        from_start: bool,
        /// The position of the footprint's incentre where that tree was stuck.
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
    /// The limit on the expansions of each search. It is at most `MAX_EXPANSIONS`.
    pub max_expansions: u64,
    /// The number of expansions so far. Each call of `run` adds to it.
    pub expansions: u64,
    /// What an earlier call of `run` has found out about the starts. It is `None` at first.
    pub start_enclosure: Option<Enclosure>,
}

impl<'a> HybridAStar<'a> {
    /// Finds a path from one of `starts` to one of `goals`.
    ///
    /// Each list must have at least one endpoint, and should have its cheapest endpoint first. The
    /// footprint must fit at every endpoint. Every call must be given the same `starts`.
    pub fn run(
        &mut self,
        starts: &[Endpoint],
        goals: &[Endpoint],
    ) -> Result<HybridSolution, HybridError> {
        if let Some(enclosure) = self.start_enclosure
            && !goals.iter().any(|goal| enclosure.contains(goal.pose.at))
        {
            return Err(enclosure.error);
        }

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
            return self.search(starts, goals, cost_limit_cells);
        };

        if !direct.is_near_optimal
            && let Ok(cheaper) = self.search(starts, goals, cost_limit_cells)
        {
            return Ok(cheaper);
        }
        Ok(HybridSolution {
            start_index: 0,
            path: direct.path,
        })
    }

    /// Expands the two trees in turn, and tries to join them after each expansion.
    fn search(
        &mut self,
        starts: &[Endpoint],
        goals: &[Endpoint],
        mut cost_limit_cells: f64,
    ) -> Result<HybridSolution, HybridError> {
        let grid = BlockGrid::new(&self.vehicle.checker);
        let mut trees = self.create_trees(&grid, starts, goals)?;
        let mut monitors = [Forward, Backward].map(StallMonitor::new);
        let max_expansions = if cost_limit_cells.is_finite() {
            self.max_expansions.min(MAX_EXPANSIONS_TO_IMPROVE)
        } else {
            self.max_expansions
        };
        let mut last_iteration = max_expansions;
        let mut best: Option<TreeConnection> = None;
        let expansions_before = self.expansions;
        for iteration in 0u64.. {
            if iteration % LIMIT_CHECK_INTERVAL == 0 && best.is_none() {
                self.limits.check()?;
            }
            let direction = trees.direction_for(iteration);
            let monitor = &mut monitors[direction as usize];
            let Some(node) = trees.expand_next(direction, cost_limit_cells)? else {
                if best.is_none() {
                    return self.finish_with_exhausted_tree(&trees, monitor, cost_limit_cells);
                }
                break;
            };
            self.expansions += 1;

            let mut try_to_connect = |other_node: u32, max_detour_ratio: f64| {
                let nodes = NodePair::new(direction, node, other_node);
                let connection = trees.try_to_connect(nodes, max_detour_ratio, cost_limit_cells);
                if let Some(connection) = connection {
                    cost_limit_cells = connection.total_cost;
                    best = Some(connection);
                    let extra = iteration / EXTRA_EXPANSIONS_DIVISOR + MIN_EXTRA_EXPANSIONS;
                    last_iteration = last_iteration.min(iteration + extra);
                }
            };
            for other_node in trees.other_nodes_ahead(direction, trees.tree(direction).node(node)) {
                try_to_connect(other_node, MAX_DETOUR_RATIO);
            }
            // Where nearby nodes cannot be joined, a curve of any length may still get through.
            if iteration.is_multiple_of(RANDOM_CONNECTION_INTERVAL)
                && trees
                    .trees
                    .iter()
                    .any(|tree| tree.is_thorough || tree.seems_enclosed())
            {
                let other_node = trees.pseudo_random_node(direction.opposite(), iteration);
                try_to_connect(other_node, f64::INFINITY);
            }
            if best.is_some() {
                if iteration >= last_iteration {
                    break;
                }
                continue;
            }

            let outcome = monitor.handle_expansion(
                &mut trees,
                node,
                cost_limit_cells,
                &mut self.expansions,
            )?;
            match outcome {
                Outcome::NothingLearned => {}
                Outcome::OpeningClosed => {
                    for monitor in &mut monitors {
                        monitor.handle_new_heuristic(&mut trees, cost_limit_cells)?;
                    }
                }
                Outcome::LastOpeningClosed => return Err(too_tight_error(monitor, &trees)),
            }
            if self.expansions - expansions_before > max_expansions {
                break;
            }
        }
        let connection = best.ok_or(HybridError::ExpansionLimit)?;
        Ok(trees.solution_through(connection))
    }

    /// Ends a search that has no path, and in which the tree of `monitor` cannot grow any farther.
    fn finish_with_exhausted_tree(
        &mut self,
        trees: &TreePair,
        monitor: &StallMonitor,
        cost_limit_cells: f64,
    ) -> Result<HybridSolution, HybridError> {
        let error = too_tight_error(monitor, trees);
        if cost_limit_cells.is_finite() {
            return Err(error);
        }
        if let Some(connection) = connect_any_nodes(trees, monitor.direction)? {
            return Ok(trees.solution_through(connection));
        }
        // With one-way zones, the tree leaves out places from which these goals cannot be reached.
        // Other goals may lie there.
        let checker = &self.vehicle.checker;
        if monitor.direction == Forward && checker.costmap.one_way().is_none() {
            let margin = checker.footprint.circumscribed_radius;
            self.start_enclosure = Some(Enclosure::around(trees.tree(Forward), margin, error));
        }
        Err(error)
    }

    /// Creates both trees with their heuristics. Fails early if the heuristics show that the start
    /// or the goal is enclosed.
    fn create_trees<'g>(
        &self,
        grid: &'g BlockGrid<'g>,
        starts: &[Endpoint],
        goals: &[Endpoint],
    ) -> Result<TreePair<'g>, HybridError>
    where
        'a: 'g,
    {
        let vehicle = self.vehicle;
        let limits = self.limits;
        let mut to_goal = ObstacleHeuristic::new(grid, goals, &starts[0].pose, Forward, limits);
        let mut to_start = ObstacleHeuristic::new(grid, starts, &goals[0].pose, Backward, limits);
        ObstacleHeuristic::check_connected(&mut to_goal, &mut to_start)
            .map_err(HybridError::Search)?;

        let mut start_tree = Tree::new(vehicle, &mut to_goal, starts, Forward)?;
        let mut goal_tree = Tree::new(vehicle, &mut to_start, goals, Backward)?;
        start_tree.add_wall_departures(&mut to_goal)?;
        goal_tree.add_wall_departures(&mut to_start)?;
        Ok(TreePair::new(
            vehicle,
            [start_tree, goal_tree],
            [to_goal, to_start],
        ))
    }
}

/// The error for the tree that `monitor` watches, when that tree cannot get any farther.
fn too_tight_error(monitor: &StallMonitor, trees: &TreePair) -> HybridError {
    HybridError::TooTight {
        from_start: monitor.direction == Forward,
        at: trees
            .vehicle
            .checker
            .incentre_at(monitor.closest_pose(trees)),
    }
}

/// The last resort when the tree with this `direction` cannot grow any farther. It tries short curves
/// between nearby nodes of the two trees, and then curves of any length.
fn connect_any_nodes(
    trees: &TreePair,
    direction: TimeDirection,
) -> Result<Option<TreeConnection>, StopReason> {
    let short_curve =
        trees.find_among_nearby_pairs(trees.tree(direction), |node, other_node| {
            let nodes = NodePair::new(direction, node, other_node);
            trees.try_to_connect(nodes, MAX_DETOUR_RATIO, f64::INFINITY)
        })?;
    if short_curve.is_some() {
        return Ok(short_curve);
    }

    let node_count = u64::from(trees.tree(direction).node_count());
    let other_node_count = u64::from(trees.tree(direction.opposite()).node_count());
    let attempt_count = (node_count * other_node_count).min(MAX_LAST_CONNECTIONS);
    Ok((0..attempt_count).find_map(|attempt| {
        let node = (attempt * node_count / attempt_count) as u32;
        let other_node = trees.pseudo_random_node(direction.opposite(), attempt);
        let nodes = NodePair::new(direction, node, other_node);
        trees.try_to_connect(nodes, f64::INFINITY, f64::INFINITY)
    }))
}
