//! One tree of the bidirectional search: a weighted Hybrid A* from the start or from the goal, at
//! several resolutions at once.
//!
//! Hybrid A* expands only one pose in each bin, and so can discard the only pose that gets through
//! a narrow gap. Here each pose is expanded at the coarsest level at which its bin is still open.
//! Near obstacles, a pose whose bin is closed is not discarded: it waits for a finer level, which
//! has shorter primitives. The finer levels get their turn when the coarse level stalls, and they
//! start from the place where it stalled.
//!
//! A robot that cannot turn on the spot may need an exact approach to a tight place that starts far
//! out in open space. So when such a tree has nothing left to expand, it becomes *thorough*: it uses
//! the finer levels in open space too.
//!
//! Collision checking is lazy. A successor is checked only when it is taken from the open list,
//! which never happens to most successors.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::grid_pose::GridPose;
use super::motion_model::{DriveState, StepCost, Vehicle};
use super::motion_primitives::{Primitive, TimeDirection};
use super::obstacle_heuristic::{CostToGo, Heuristic};
use super::resolution_levels::{COARSE_LEVEL, FINE_LEVEL, PoseBins, ResolutionLevel};
use super::wall_departure::departures;
use crate::block_astar::StopReason;

/// The weight of the heuristic. `shortcut` recovers most of the path quality that the weight loses.
const HEURISTIC_WEIGHT: f64 = 1.3;
/// A level has stalled when its best priority is worse than that of the next finer level by this
/// many circumscribed radii.
const STALL_RADII: f64 = 4.0;
/// A tree gives up after this many expansions at finer levels with nothing left at the coarse
/// level.
const MAX_FINE_ONLY_EXPANSIONS: u64 = 40_000;
/// A thorough tree gives up after this many expansions with nothing left but at the finest level.
/// Open space has far too many bins of that level to try them all.
const MAX_FINEST_ONLY_EXPANSIONS: u64 = 2000;
/// A tree seems enclosed after this many expansions with nothing left at the coarse level.
const ENCLOSED_EXPANSIONS: u64 = 500;
/// Paths away from a wall are built for at most this many roots.
const MAX_DEPARTURE_ROOTS: usize = 32;
/// The parent index of a root.
const NO_PARENT: u32 = u32::MAX;
/// The primitive index of a root, of a node that `Tree::add_branch` has added, and of an open-list
/// entry that stands for an existing node.
const NO_PRIMITIVE: u8 = u8::MAX;

/// A pose at which a path may start or end.
#[derive(Clone, Copy)]
pub(crate) struct Endpoint {
    pub pose: GridPose,
    /// The cost in cells that choosing this pose adds to a path.
    pub cost: f64,
}

#[derive(Clone, Copy)]
pub(super) struct TreeNode {
    pub pose: GridPose,
    /// The cost from the root to this node, including the root's own cost.
    pub cost: f32,
    /// The state of the primitive between the parent and this node. `None` for a root.
    pub state: Option<DriveState>,
    /// The index of the parent in `Tree::nodes`.
    parent: u32,
    /// The index in `Tree::primitives` of the primitive that leads here from the parent.
    primitive: u8,
}

/// The node that `Tree::expand_next` has expanded, and the resolution level that it used.
#[derive(Clone, Copy)]
pub(super) struct ExpandedNode {
    pub node: u32,
    pub level: usize,
}

/// The poses from a root of a tree to one of its nodes.
pub(super) struct Branch {
    /// The index of the root among the endpoints that the tree was given.
    pub root_index: usize,
    pub path: Vec<GridPose>,
}

/// An entry of an open list. It stands for the pose that `primitive` leads to from `node`, or for
/// `node` itself if the primitive is `NO_PRIMITIVE`.
///
/// Entries are compared field by field. The two floats are stored as the bits of an `f32`, which
/// sort in the same order as the values, because the values are never negative.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OpenPose {
    priority_bits: Reverse<u32>,
    cost_bits: u32,
    node: u32,
    primitive: u8,
}

/// A motion primitive with the values that every expansion needs.
struct PrecomputedPrimitive {
    /// In the tree from the goal, this is the inverse of the motion that the robot drives.
    primitive: Primitive,
    end_pose: GridPose,
    /// The cost of the motion that the robot drives.
    cost: StepCost,
}

/// The state of the search at one resolution level.
struct LevelSearch {
    /// The indices of this level's primitives in `Tree::primitives`.
    primitives: Range<usize>,
    bins: PoseBins,
    /// The keys of the bins in which a pose has been expanded at this level.
    closed: FxHashSet<u64>,
    open: BinaryHeap<OpenPose>,
    expansions: u64,
}

pub(super) struct Tree<'a> {
    vehicle: &'a Vehicle<'a>,
    /// `Forward` for the tree from the start, and `Backward` for the tree from the goal.
    pub direction: TimeDirection,
    /// Whether the finer levels are used in open space too. At first they are not, because there
    /// the coarse level can do nearly all that they can.
    pub is_thorough: bool,
    /// The primitives of all levels.
    primitives: Vec<PrecomputedPrimitive>,
    levels: Vec<LevelSearch>,
    /// The roots come first, in the order of the endpoints.
    nodes: Vec<TreeNode>,
    /// For each node that `add_branch` has added, the poses between its parent and itself.
    added_branches: FxHashMap<u32, Vec<GridPose>>,
    /// The number of expansions at finer levels while the coarse level's open list was empty.
    fine_only_expansions: u64,
    /// The number of expansions of the thorough tree while only the finest level had open poses.
    finest_only_expansions: u64,
    /// A buffer for the poses of the primitive that is being checked, reused to avoid allocation.
    sampled_poses: Vec<GridPose>,
}

impl<'a> Tree<'a> {
    /// `heuristic` must give the cost from a pose to the other end of the path. The tree's other
    /// methods must be given a heuristic with the same values.
    pub fn new(
        vehicle: &'a Vehicle<'a>,
        heuristic: &mut impl Heuristic,
        roots: &[Endpoint],
        direction: TimeDirection,
    ) -> Result<Self, StopReason> {
        let precompute = |driven: Primitive| {
            let primitive = match direction {
                TimeDirection::Forward => driven,
                TimeDirection::Backward => driven.inverse(),
            };
            PrecomputedPrimitive {
                primitive,
                end_pose: primitive.end_pose(),
                cost: vehicle.primitive_cost(driven),
            }
        };
        let mut primitives = Vec::new();
        let level_search = |level| {
            let resolution = ResolutionLevel::new(vehicle, level);
            let first = primitives.len();
            primitives.extend(resolution.primitives.into_iter().map(precompute));
            LevelSearch {
                primitives: first..primitives.len(),
                bins: resolution.bins,
                closed: FxHashSet::default(),
                open: BinaryHeap::new(),
                expansions: 0,
            }
        };
        let levels = (0..ResolutionLevel::count(vehicle))
            .map(level_search)
            .collect();
        let root_node = |root: &Endpoint| TreeNode {
            pose: root.pose,
            cost: root.cost as f32,
            state: None,
            parent: NO_PARENT,
            primitive: NO_PRIMITIVE,
        };
        let mut tree = Self {
            vehicle,
            direction,
            is_thorough: false,
            primitives,
            levels,
            nodes: roots.iter().map(root_node).collect(),
            added_branches: FxHashMap::default(),
            fine_only_expansions: 0,
            finest_only_expansions: 0,
            sampled_poses: Vec::new(),
        };
        for node in 0..tree.node_count() {
            tree.push_node(heuristic, node, f64::INFINITY)?;
        }
        Ok(tree)
    }

    pub fn node(&self, index: u32) -> &TreeNode {
        &self.nodes[index as usize]
    }

    pub fn node_count(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// Whether the tree has, in total, made many expansions with no coarse pose left. This stays
    /// true even if the tree gets out later.
    pub fn seems_enclosed(&self) -> bool {
        self.fine_only_expansions >= ENCLOSED_EXPANSIONS
    }

    /// The bins of the finest resolution level.
    pub fn finest_bins(&self) -> PoseBins {
        self.levels[self.levels.len() - 1].bins
    }

    /// Adds a node at the end of `path`, and returns its index. The path starts at the node
    /// `parent`, is free of collisions, and costs `path_cost`. Its poses are in the order in which
    /// this tree grows, and there are at least two.
    pub fn add_branch(
        &mut self,
        heuristic: &mut impl Heuristic,
        parent: u32,
        path: &[GridPose],
        path_cost: f64,
        cost_limit_cells: f64,
    ) -> Result<u32, StopReason> {
        let last = path.len() - 1;
        let last_step = match self.direction {
            TimeDirection::Forward => self.vehicle.evaluate_step(&path[last - 1], &path[last]),
            TimeDirection::Backward => self.vehicle.evaluate_step(&path[last], &path[last - 1]),
        };
        let node = self.node_count();
        self.nodes.push(TreeNode {
            pose: path[last],
            cost: self.node(parent).cost + path_cost as f32,
            state: Some(last_step.state),
            parent,
            primitive: NO_PRIMITIVE,
        });
        self.added_branches.insert(node, path[1..last].to_vec());
        self.push_node(heuristic, node, cost_limit_cells)?;
        Ok(node)
    }

    /// Adds a branch to each of the first roots that is too close to a wall for any primitive to
    /// turn away from it. Call this before the tree has any other nodes.
    pub fn add_wall_departures(
        &mut self,
        heuristic: &mut impl Heuristic,
    ) -> Result<(), StopReason> {
        // The first primitive of each level is a straight line.
        let straight = &self.primitives[self.levels[FINE_LEVEL].primitives.start];
        let step_length = straight.primitive.length();
        for root in (0..self.node_count()).take(MAX_DEPARTURE_ROOTS) {
            let pose = self.node(root).pose;
            for path in departures(self.vehicle, &pose, self.direction, step_length) {
                let mut driven = path.clone();
                if self.direction == TimeDirection::Backward {
                    driven.reverse();
                }
                let cost = self.vehicle.cost(&driven);
                if cost.is_finite() {
                    self.add_branch(heuristic, root, &path, cost, f64::INFINITY)?;
                }
            }
        }
        Ok(())
    }

    /// Sorts the open lists again, after the heuristic's values have changed.
    pub fn update_priorities(
        &mut self,
        heuristic: &mut impl Heuristic,
        cost_limit_cells: f64,
    ) -> Result<(), StopReason> {
        for level in 0..self.levels.len() {
            for entry in std::mem::take(&mut self.levels[level].open) {
                let pose = self.pose_of(&entry);
                let cost = f64::from(f32::from_bits(entry.cost_bits));
                if let Some(to_go) = heuristic.cost_to_go(&pose)?
                    && cost + to_go.cost < cost_limit_cells
                {
                    let priority_bits = self.priority_bits(&pose, cost, &to_go);
                    self.levels[level].open.push(OpenPose {
                        priority_bits,
                        ..entry
                    });
                }
            }
        }
        Ok(())
    }

    /// Expands one pose. Successors that cannot lead to a path under `cost_limit_cells` are
    /// dropped. Returns `None` if no pose is left, or if the tree has used up its expansions at the
    /// finer levels. The second case does not prove that there is no path.
    pub fn expand_next(
        &mut self,
        heuristic: &mut impl Heuristic,
        cost_limit_cells: f64,
    ) -> Result<Option<ExpandedNode>, StopReason> {
        if self.fine_only_expansions >= MAX_FINE_ONLY_EXPANSIONS
            || self.finest_only_expansions >= MAX_FINEST_ONLY_EXPANSIONS
        {
            return Ok(None);
        }
        let expanded = self.expand_best_open_pose(heuristic, cost_limit_cells)?;
        // Under a cost limit, running out of poses only means that there is no cheaper path.
        let may_become_thorough = !self.is_thorough
            && !self.vehicle.capabilities.can_turn_on_the_spot
            && cost_limit_cells.is_infinite();
        if expanded.is_some() || !may_become_thorough {
            return Ok(expanded);
        }
        self.is_thorough = true;
        for node in 0..self.node_count() {
            self.push_node(heuristic, node, cost_limit_cells)?;
        }
        self.expand_best_open_pose(heuristic, cost_limit_cells)
    }

    /// Returns `None` if all the open lists are empty.
    fn expand_best_open_pose(
        &mut self,
        heuristic: &mut impl Heuristic,
        cost_limit_cells: f64,
    ) -> Result<Option<ExpandedNode>, StopReason> {
        while let Some(level) = self.next_level()
            && let Some(entry) = self.levels[level].open.pop()
        {
            let pose = self.pose_of(&entry);
            let bin = self.levels[level].bins.key(&pose);
            if self.levels[level].closed.contains(&bin) {
                self.defer_to_finer_level(&pose, entry, level);
                continue;
            }
            let Some(node) = self.node_for(&entry, &pose) else {
                continue;
            };
            self.levels[level].closed.insert(bin);
            self.count_expansion(level);
            self.push_successors(heuristic, node, level, cost_limit_cells)?;

            // The same node may be expanded again later, with the primitives of a finer level.
            let same_node = OpenPose {
                node,
                primitive: NO_PRIMITIVE,
                ..entry
            };
            self.defer_to_finer_level(&pose, same_node, level);
            return Ok(Some(ExpandedNode { node, level }));
        }
        Ok(None)
    }

    fn count_expansion(&mut self, level: usize) {
        self.levels[level].expansions += 1;
        if level != COARSE_LEVEL && self.levels[COARSE_LEVEL].open.is_empty() {
            self.fine_only_expansions += 1;
        }
        let is_finest = level == self.levels.len() - 1;
        let coarser_levels = &self.levels[..level];
        if self.is_thorough
            && is_finest
            && coarser_levels.iter().all(|coarser| coarser.open.is_empty())
        {
            self.finest_only_expansions += 1;
        }
    }

    /// The level at which to expand next. Returns `None` if all the open lists are empty.
    ///
    /// A finer level is chosen when the coarser levels have stalled. But as long as a coarser level
    /// has open poses, the finer level gets at most half as many expansions.
    fn next_level(&self) -> Option<usize> {
        let stall_margin =
            (STALL_RADII * self.vehicle.checker.footprint.circumscribed_radius) as f32;
        let mut best_level = None;
        let mut best_priority = f32::INFINITY;
        let mut max_expansions = u64::MAX;
        for (index, level) in self.levels.iter().enumerate() {
            let Some(top) = level.open.peek() else {
                continue;
            };
            if level.expansions >= max_expansions {
                continue;
            }
            let priority = f32::from_bits(top.priority_bits.0) + stall_margin * index as f32;
            if best_level.is_none() || priority < best_priority {
                best_level = Some(index);
                best_priority = priority;
            }
            max_expansions = level.expansions / 2;
        }
        best_level
    }

    /// The primitive with this index. Returns `None` for `NO_PRIMITIVE`.
    fn primitive(&self, index: u8) -> Option<&PrecomputedPrimitive> {
        self.primitives.get(usize::from(index))
    }

    #[inline]
    fn pose_of(&self, entry: &OpenPose) -> GridPose {
        let from = &self.node(entry.node).pose;
        match self.primitive(entry.primitive) {
            Some(primitive) => from.compose(&primitive.end_pose),
            None => *from,
        }
    }

    /// The index of the node that `entry` stands for, whose pose is `pose`. A successor is checked
    /// and added to the tree here. Returns `None` if its primitive collides or breaks a one-way
    /// rule.
    #[inline]
    fn node_for(&mut self, entry: &OpenPose, pose: &GridPose) -> Option<u32> {
        let Some(&PrecomputedPrimitive {
            primitive, cost, ..
        }) = self.primitive(entry.primitive)
        else {
            return Some(entry.node);
        };
        let poses = &mut self.sampled_poses;
        poses.clear();
        poses.push(self.nodes[entry.node as usize].pose);
        primitive.append_poses(self.vehicle.pose_spacing, poses);
        let checker = &self.vehicle.checker;
        if !(checker.obeys_one_way(poses, self.direction) && checker.is_clear(poses)) {
            return None;
        }
        let index = self.node_count();
        self.nodes.push(TreeNode {
            pose: *pose,
            cost: f32::from_bits(entry.cost_bits),
            state: Some(cost.state),
            parent: entry.node,
            primitive: entry.primitive,
        });
        Some(index)
    }

    /// Applies each primitive of `level` to a node, and puts the resulting poses on the open lists.
    fn push_successors(
        &mut self,
        heuristic: &mut impl Heuristic,
        node: u32,
        level: usize,
        cost_limit_cells: f64,
    ) -> Result<(), StopReason> {
        let vehicle = self.vehicle;
        let parent = *self.node(node);
        let parent_cost_per_cell = vehicle.checker.cost_per_cell(&parent.pose);
        for index in self.levels[level].primitives.clone() {
            let primitive = &self.primitives[index];
            let pose = parent.pose.compose(&primitive.end_pose);
            let mean_cost_per_cell =
                f64::midpoint(parent_cost_per_cell, vehicle.checker.cost_per_cell(&pose));
            let terms = &primitive.cost;
            let motion_cost = terms.weighted_length * mean_cost_per_cell + terms.fixed_cost;
            if motion_cost.is_finite() {
                let change_cost = vehicle.state_change_cost(parent.state, terms.state);
                let cost = f64::from(parent.cost) + motion_cost + change_cost;
                self.push_open(heuristic, &pose, cost, node, index as u8, cost_limit_cells)?;
            }
        }
        Ok(())
    }

    /// Puts an existing node on an open list.
    fn push_node(
        &mut self,
        heuristic: &mut impl Heuristic,
        node: u32,
        cost_limit_cells: f64,
    ) -> Result<(), StopReason> {
        let TreeNode { pose, cost, .. } = *self.node(node);
        let cost = f64::from(cost);
        self.push_open(heuristic, &pose, cost, node, NO_PRIMITIVE, cost_limit_cells)
    }

    /// Puts `pose`, which `primitive` leads to from `node`, on the open list of the coarsest level
    /// at which its bin is open. The pose is dropped if there is no such level, or if the heuristic
    /// shows no path from the pose under `cost_limit_cells`.
    fn push_open(
        &mut self,
        heuristic: &mut impl Heuristic,
        pose: &GridPose,
        cost: f64,
        node: u32,
        primitive: u8,
        cost_limit_cells: f64,
    ) -> Result<(), StopReason> {
        let Some(level) = self.first_level_with_open_bin(pose, COARSE_LEVEL) else {
            return Ok(());
        };
        let Some(to_go) = heuristic.cost_to_go(pose)? else {
            return Ok(());
        };
        if cost + to_go.cost < cost_limit_cells {
            let priority_bits = self.priority_bits(pose, cost, &to_go);
            self.levels[level].open.push(OpenPose {
                priority_bits,
                cost_bits: (cost as f32).to_bits(),
                node,
                primitive,
            });
        }
        Ok(())
    }

    /// The priority of a pose that the tree reaches at `cost`, as `OpenPose` stores it.
    #[inline]
    fn priority_bits(&self, pose: &GridPose, cost: f64, to_go: &CostToGo) -> Reverse<u32> {
        let cosine = self.direction.sign() * pose.heading_vector.dot(&to_go.direction);
        let estimate = to_go.cost + self.vehicle.heading_cost(cosine, to_go.cost);
        let priority = cost + HEURISTIC_WEIGHT * estimate;
        Reverse((priority as f32).to_bits())
    }

    /// Puts `entry` on the open list of the first level after `level` at which the bin of its
    /// `pose` is open. The entry is dropped if there is no such level.
    fn defer_to_finer_level(&mut self, pose: &GridPose, entry: OpenPose, level: usize) {
        if let Some(finer_level) = self.first_level_with_open_bin(pose, level + 1) {
            self.levels[finer_level].open.push(entry);
        }
    }

    /// The coarsest level, from `first_level` on, at which the bin of `pose` is not closed. Returns
    /// `None` if the bin is closed at every level that the tree may use at this pose.
    fn first_level_with_open_bin(&self, pose: &GridPose, first_level: usize) -> Option<usize> {
        for index in first_level..self.levels.len() {
            if index != COARSE_LEVEL
                && !self.is_thorough
                && self.vehicle.checker.is_in_open_space(pose)
            {
                return None;
            }
            let level = &self.levels[index];
            if !level.closed.contains(&level.bins.key(pose)) {
                return Some(index);
            }
        }
        None
    }

    /// The poses from the root of `node` to `node`, with each primitive sampled into steps.
    pub fn branch_to(&self, node: u32) -> Branch {
        let mut node_to_root = vec![node];
        let mut root = node;
        while self.node(root).parent != NO_PARENT {
            root = self.node(root).parent;
            node_to_root.push(root);
        }

        let mut path = Vec::new();
        for &index in node_to_root.iter().rev() {
            let node = self.node(index);
            if let Some(precomputed) = self.primitive(node.primitive) {
                precomputed
                    .primitive
                    .append_poses(self.vehicle.pose_spacing, &mut path);
                // The node's own pose replaces the last sample, which has rounding errors.
                path.pop();
            } else if let Some(poses) = self.added_branches.get(&index) {
                path.extend(poses);
            }
            path.push(node.pose);
        }
        Branch {
            root_index: root as usize,
            path,
        }
    }
}
