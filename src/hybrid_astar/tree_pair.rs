//! The two trees of the bidirectional search, and how they are joined.
//!
//! Each tree records its expanded nodes in large bins of position and heading, the *meeting bins*.
//! After an expansion, the other tree's nodes in the meeting bins ahead of the expanded node are
//! the candidates for an analytic expansion.

use std::f64::consts::FRAC_PI_4;

use rustc_hash::FxHashMap;

use super::analytic_expansion::{Connection, connect};
use super::grid_pose::GridPose;
use super::motion_model::{Gear, Vehicle};
use super::motion_primitives::TimeDirection;
use super::obstacle_heuristic::ObstacleHeuristic;
use super::resolution_levels::{COARSE_LEVEL, PoseBins};
use super::search::HybridSolution;
use super::tree::{ExpandedNode, Tree, TreeNode};
use crate::block_astar::StopReason;

/// The side of a meeting bin is this fraction of the turning radius, of the circumscribed radius or
/// of `MIN_RADIUS`, whichever is the greatest.
const BIN_SIDE_FRACTION: f64 = 0.7;
/// See `BIN_SIDE_FRACTION`. The radius is in cells.
const MIN_RADIUS: f64 = 4.0;
/// The interval of headings in a meeting bin, in radians.
const BIN_ANGLE: f64 = FRAC_PI_4;
/// The distances ahead of a node at which the other tree is looked for, in bin sides.
const LOOK_AHEAD_BINS: [f64; 3] = [2.5, 1.2, 0.0];
/// This many bin sides are added to the distance between two nodes when a detour is measured, so
/// that nodes which are very near to each other can be joined too.
const DETOUR_SLACK_BINS: f64 = 2.0;
/// A curve between nearby nodes of two trees may cost about this multiple of a straight line.
pub(super) const MAX_DETOUR_RATIO: f64 = 1.5;
/// While only one tree is enclosed, the other has one turn in this many.
const FREE_TREE_TURN_INTERVAL: u64 = 6;
/// `nearby_pairs` draws this many nodes of the other tree for each node of the exhausted tree.
const DRAWS_PER_NODE: u64 = 8;
/// At most this many nearby pairs are tried.
const MAX_NEARBY_PAIRS: usize = 20_000;
/// Timeout and cancellation are checked once for this many nearby pairs.
const PAIRS_PER_LIMIT_CHECK: usize = 1024;
/// Two nodes are nearby if they are at most this many bin sides apart.
const NEARBY_BINS: f64 = 2.5;
/// 2^64 divided by the golden ratio. Its multiples are spread evenly (Fibonacci hashing).
const FIBONACCI_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// One node of each tree.
#[derive(Clone, Copy)]
pub(super) struct NodePair {
    start_tree_node: u32,
    goal_tree_node: u32,
}

impl NodePair {
    /// `node` belongs to the tree with this `direction`, and `other_node` to the other tree.
    pub fn new(direction: TimeDirection, node: u32, other_node: u32) -> Self {
        match direction {
            TimeDirection::Forward => Self {
                start_tree_node: node,
                goal_tree_node: other_node,
            },
            TimeDirection::Backward => Self {
                start_tree_node: other_node,
                goal_tree_node: node,
            },
        }
    }
}

/// An analytic expansion that joins the two trees, and so completes a path.
pub(super) struct TreeConnection {
    nodes: NodePair,
    /// The poses from the node of the start's tree to the node of the goal's tree, including both.
    poses: Vec<GridPose>,
    /// The cost of the whole path from the start to the goal.
    pub total_cost: f64,
}

/// The arrays are indexed by the `TimeDirection` of a tree.
pub(super) struct TreePair<'a> {
    pub vehicle: &'a Vehicle<'a>,
    pub trees: [Tree<'a>; 2],
    /// For each tree, the cost to the roots of the other tree.
    pub heuristics: [ObstacleHeuristic<'a>; 2],
    /// For each tree, one expanded node for the key of each meeting bin that the tree has entered.
    node_in_bin: [FxHashMap<u64, u32>; 2],
    bins: PoseBins,
    /// The side of a meeting bin, in cells.
    bin_side: f64,
}

impl<'a> TreePair<'a> {
    pub fn new(
        vehicle: &'a Vehicle<'a>,
        trees: [Tree<'a>; 2],
        heuristics: [ObstacleHeuristic<'a>; 2],
    ) -> Self {
        let radius = vehicle
            .capabilities
            .turning_radius
            .max(vehicle.checker.footprint.circumscribed_radius)
            .max(MIN_RADIUS);
        let bin_side = BIN_SIDE_FRACTION * radius;
        Self {
            vehicle,
            trees,
            heuristics,
            node_in_bin: Default::default(),
            bins: PoseBins::new(bin_side, BIN_ANGLE),
            bin_side,
        }
    }

    pub fn tree(&self, direction: TimeDirection) -> &Tree<'a> {
        &self.trees[direction as usize]
    }

    /// The direction of the tree whose turn it is. The trees alternate, unless one of them seems to
    /// be enclosed. The result then depends on that tree, so it gets most of the turns.
    pub fn direction_for(&self, iteration: u64) -> TimeDirection {
        let [start_tree, goal_tree] = &self.trees;
        let (direction, interval) = match (start_tree.seems_enclosed(), goal_tree.seems_enclosed())
        {
            (true, false) => (goal_tree.direction, FREE_TREE_TURN_INTERVAL),
            (false, true) => (start_tree.direction, FREE_TREE_TURN_INTERVAL),
            _ => (start_tree.direction, 2),
        };
        if iteration.is_multiple_of(interval) {
            direction
        } else {
            direction.opposite()
        }
    }

    /// A node of the tree with this `direction`. It depends only on `seed` and on the tree's size.
    pub fn pseudo_random_node(&self, direction: TimeDirection, seed: u64) -> u32 {
        let hash = (seed.wrapping_mul(FIBONACCI_MULTIPLIER) >> 32) as u32;
        hash % self.tree(direction).node_count()
    }

    /// The first result that `try_pair` gives for one of the `nearby_pairs` of `exhausted`.
    pub fn find_among_nearby_pairs<T>(
        &self,
        exhausted: &Tree,
        try_pair: impl Fn(u32, u32) -> Option<T>,
    ) -> Result<Option<T>, StopReason> {
        let pairs = self.nearby_pairs(exhausted).take(MAX_NEARBY_PAIRS);
        for (index, (node, other_node)) in pairs.enumerate() {
            if (index + 1).is_multiple_of(PAIRS_PER_LIMIT_CHECK) {
                self.heuristics[0].limits.check()?;
            }
            if let Some(result) = try_pair(node, other_node) {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// Pseudo-random pairs of a node of `exhausted` and a nearby node with a heading within 90°, of the
    /// tree that grows in the opposite direction. `exhausted` may also be a probe.
    ///
    /// Along a car's tightest turn, two trees can overlap although a curve joins only few of their
    /// pairs of nodes. The meeting bins offer too few pairs to find one of those.
    fn nearby_pairs(&self, exhausted: &Tree) -> impl Iterator<Item = (u32, u32)> {
        let other_direction = exhausted.direction.opposite();
        let max_distance = NEARBY_BINS * self.bin_side;
        (0..u64::from(exhausted.node_count()) * DRAWS_PER_NODE)
            .map(move |draw| {
                let node = (draw / DRAWS_PER_NODE) as u32;
                (node, self.pseudo_random_node(other_direction, draw))
            })
            .filter(move |&(node, other_node)| {
                let pose = &exhausted.node(node).pose;
                let other_pose = &self.tree(other_direction).node(other_node).pose;
                (pose.at - other_pose.at).norm() <= max_distance
                    && pose.heading_vector.dot(&other_pose.heading_vector) > 0.0
            })
    }

    /// Expands one pose of the tree with this `direction`, and records it in its meeting bin.
    /// Returns `None` if the tree cannot grow any farther.
    pub fn expand_next(
        &mut self,
        direction: TimeDirection,
        cost_limit_cells: f64,
    ) -> Result<Option<u32>, StopReason> {
        let heuristic = &mut self.heuristics[direction as usize];
        let tree = &mut self.trees[direction as usize];
        let Some(expanded) = tree.expand_next(heuristic, cost_limit_cells)? else {
            return Ok(None);
        };
        self.record(direction, expanded);
        Ok(Some(expanded.node))
    }

    /// Records an expanded node of the tree with this `direction` in its meeting bin.
    pub fn record(&mut self, direction: TimeDirection, expanded: ExpandedNode) {
        let pose = &self.tree(direction).node(expanded.node).pose;
        let bin = self.bins.key(pose);
        let recorded = self.node_in_bin[direction as usize]
            .entry(bin)
            .or_insert(expanded.node);
        // A bin keeps its first node, which is usually the cheapest. But the finer levels search
        // tight places, and there each new node is worth a try.
        if expanded.level != COARSE_LEVEL {
            *recorded = expanded.node;
        }
    }

    /// The other tree's nodes that lie ahead of a node of a tree with this `direction`, and that
    /// have a similar heading. "Ahead" is the direction in which the node's branch is growing.
    pub fn other_nodes_ahead(
        &self,
        direction: TimeDirection,
        node: &TreeNode,
    ) -> impl Iterator<Item = u32> + use<> {
        let is_reversing = node.state.is_some_and(|state| state.gear == Gear::Reverse);
        let grows_against_heading = (direction == TimeDirection::Backward) != is_reversing;
        let one_bin_ahead = if grows_against_heading {
            node.pose.heading_vector * -self.bin_side
        } else {
            node.pose.heading_vector * self.bin_side
        };
        let other_nodes = &self.node_in_bin[direction.opposite() as usize];
        let found = LOOK_AHEAD_BINS.map(|bin_count| {
            let pose_ahead = GridPose {
                at: node.pose.at + one_bin_ahead * bin_count,
                ..node.pose
            };
            other_nodes.get(&self.bins.key(&pose_ahead)).copied()
        });
        found.into_iter().flatten()
    }

    /// Tries to join two nodes by a curve, so that the whole path costs less than
    /// `cost_limit_cells`. See `connect_nodes` for `max_detour_ratio`.
    pub fn try_to_connect(
        &self,
        nodes: NodePair,
        max_detour_ratio: f64,
        cost_limit_cells: f64,
    ) -> Option<TreeConnection> {
        let [start_tree, goal_tree] = &self.trees;
        let from = start_tree.node(nodes.start_tree_node);
        let to = goal_tree.node(nodes.goal_tree_node);
        let branches_cost = f64::from(from.cost + to.cost);
        let connection =
            self.connect_nodes(from, to, max_detour_ratio, cost_limit_cells - branches_cost)?;
        Some(TreeConnection {
            nodes,
            poses: connection.path,
            total_cost: branches_cost + connection.cost,
        })
    }

    /// A curve that the robot can drive from one node to another for less than `cost_limit_cells`.
    ///
    /// The curve may cost at most about `max_detour_ratio` times as much as a straight line. This
    /// rejects a loop between two poses that are nearly in line.
    pub fn connect_nodes(
        &self,
        from: &TreeNode,
        to: &TreeNode,
        max_detour_ratio: f64,
        cost_limit_cells: f64,
    ) -> Option<Connection> {
        let checker = &self.vehicle.checker;
        let cost_per_cell = f64::max(
            checker.cost_per_cell(&from.pose),
            checker.cost_per_cell(&to.pose),
        );
        let distance = (to.pose.at - from.pose.at).norm() + DETOUR_SLACK_BINS * self.bin_side;
        let max_curve_cost = max_detour_ratio * cost_per_cell * distance;
        connect(
            self.vehicle,
            [&from.pose, &to.pose],
            [from.state, to.state],
            max_curve_cost.min(cost_limit_cells),
        )
    }

    /// The whole path from a start, through `connection`, to a goal.
    pub fn solution_through(&self, connection: TreeConnection) -> HybridSolution {
        let [start_tree, goal_tree] = &self.trees;
        let start_branch = start_tree.branch_to(connection.nodes.start_tree_node);
        let goal_branch = goal_tree.branch_to(connection.nodes.goal_tree_node);
        // Each of the three parts starts with the pose at which the previous part ends.
        let mut path = start_branch.path;
        path.extend(connection.poses.into_iter().skip(1));
        path.extend(goal_branch.path.into_iter().rev().skip(1));
        HybridSolution {
            start_index: start_branch.root_index,
            path,
        }
    }
}
