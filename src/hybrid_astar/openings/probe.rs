//! A third tree, which grows from a cut back towards the tree that is stuck in front of the cut.
//!
//! The probe stays on the near side of the cut. That loses no path: any path through the opening
//! reaches the far side for a first time, and is on the near side until then.

use super::cut::Cut;
use crate::block_astar::StopReason;
use crate::hybrid_astar::grid_pose::GridPose;
use crate::hybrid_astar::motion_primitives::TimeDirection;
use crate::hybrid_astar::obstacle_heuristic::{CostToGo, Heuristic, ObstacleHeuristic};
use crate::hybrid_astar::resolution_levels::FINE_LEVEL;
use crate::hybrid_astar::tree::{ExpandedNode, Tree};
use crate::hybrid_astar::tree_pair::{MAX_DETOUR_RATIO, TreePair};

pub(super) enum ProbeResult {
    Growing,
    /// The stalled tree has a new branch, which ends at this node.
    Joined {
        node_on_cut: u32,
    },
    /// The probe has no poses left, or has used up its fine expansions. The stalled tree is then
    /// taken to be unable to reach the cut.
    Exhausted,
}

/// A path from the node `parent` of the stalled tree to the cut.
struct BranchToCut {
    parent: u32,
    /// The poses in the order in which the stalled tree grows, including both ends.
    path: Vec<GridPose>,
    /// The cost in cells.
    cost: f64,
}

pub(super) struct Probe<'a> {
    pub cut: Cut,
    /// The direction of the stalled tree. The probe grows in the opposite direction.
    stalled_direction: TimeDirection,
    tree: Tree<'a>,
    /// Whether the probe has expanded a pose at which the robot has room to turn around.
    pub has_reached_open_space: bool,
}

impl<'a> Probe<'a> {
    pub fn new(
        cut: Cut,
        stalled_direction: TimeDirection,
        trees: &mut TreePair<'a>,
    ) -> Result<Self, StopReason> {
        let direction = stalled_direction.opposite();
        let heuristic = &mut trees.heuristics[direction as usize];
        let tree = Tree::new(trees.vehicle, heuristic, &cut.poses, direction)?;
        Ok(Self {
            cut,
            stalled_direction,
            tree,
            has_reached_open_space: false,
        })
    }

    /// Expands one pose, and tries to join it to the stalled tree.
    pub fn expand_next(
        &mut self,
        trees: &mut TreePair<'a>,
        cost_limit_cells: f64,
    ) -> Result<ProbeResult, StopReason> {
        let [to_goal, to_start] = &mut trees.heuristics;
        let (stalled_tree_heuristic, probe_heuristic) = match self.stalled_direction {
            TimeDirection::Forward => (to_goal, to_start),
            TimeDirection::Backward => (to_start, to_goal),
        };
        let mut heuristic = NearSideHeuristic {
            cut: &self.cut,
            stalled_tree_heuristic,
            probe_heuristic,
        };
        let Some(expanded) = self.tree.expand_next(&mut heuristic, f64::INFINITY)? else {
            let branch = trees.find_among_nearby_pairs(&self.tree, |probe_node, tree_node| {
                self.branch_to_cut(trees, tree_node, probe_node)
            })?;
            return match branch {
                Some(branch) => self.join(trees, &branch, cost_limit_cells),
                None => Ok(ProbeResult::Exhausted),
            };
        };
        let node = self.tree.node(expanded.node);
        self.has_reached_open_space |= trees.vehicle.checker.is_in_open_space(&node.pose);
        let branch = trees
            .other_nodes_ahead(self.tree.direction, node)
            .find_map(|tree_node| self.branch_to_cut(trees, tree_node, expanded.node));
        match branch {
            Some(branch) => self.join(trees, &branch, cost_limit_cells),
            None => Ok(ProbeResult::Growing),
        }
    }

    /// Adds `branch` to the stalled tree.
    fn join(
        &self,
        trees: &mut TreePair<'a>,
        branch: &BranchToCut,
        cost_limit_cells: f64,
    ) -> Result<ProbeResult, StopReason> {
        let index = self.stalled_direction as usize;
        let node_on_cut = trees.trees[index].add_branch(
            &mut trees.heuristics[index],
            branch.parent,
            &branch.path,
            branch.cost,
            cost_limit_cells,
        )?;
        // A node of a finer level replaces the node that its meeting bin already has.
        let added = ExpandedNode {
            node: node_on_cut,
            level: FINE_LEVEL,
        };
        trees.record(self.stalled_direction, added);
        Ok(ProbeResult::Joined { node_on_cut })
    }

    /// The way from a node of the stalled tree through a node of the probe to the cut. Returns
    /// `None` if no curve joins the two nodes.
    fn branch_to_cut(
        &self,
        trees: &TreePair,
        tree_node: u32,
        probe_node: u32,
    ) -> Option<BranchToCut> {
        let in_tree = trees.tree(self.stalled_direction).node(tree_node);
        let in_probe = self.tree.node(probe_node);
        let (from, to) = match self.stalled_direction {
            TimeDirection::Forward => (in_tree, in_probe),
            TimeDirection::Backward => (in_probe, in_tree),
        };
        let connection = trees.connect_nodes(from, to, MAX_DETOUR_RATIO, f64::INFINITY)?;
        let mut path = connection.path;
        if self.stalled_direction == TimeDirection::Backward {
            path.reverse();
        }
        let from_cut = self.tree.branch_to(probe_node).path;
        path.extend(from_cut.into_iter().rev().skip(1));
        (path.len() >= 2).then_some(BranchToCut {
            parent: tree_node,
            path,
            cost: connection.cost + f64::from(in_probe.cost),
        })
    }
}

/// Leads a probe towards the roots of the stalled tree, and keeps it on the near side of its cut.
struct NearSideHeuristic<'h, 'a> {
    cut: &'h Cut,
    stalled_tree_heuristic: &'h mut ObstacleHeuristic<'a>,
    probe_heuristic: &'h mut ObstacleHeuristic<'a>,
}

impl Heuristic for NearSideHeuristic<'_, '_> {
    fn cost_to_go(&mut self, pose: &GridPose) -> Result<Option<CostToGo>, StopReason> {
        let block = self.stalled_tree_heuristic.grid.block_of(pose);
        match self.stalled_tree_heuristic.block_cost_to_go(block)? {
            Some(cost) if !self.cut.is_on_far_side(cost) => self.probe_heuristic.cost_to_go(pose),
            _ => Ok(None),
        }
    }
}
