//! Finds out whether the robot can pass an opening at which a tree is stuck.
//!
//! The obstacle heuristic knows only the footprint's inscribed circle. It leads the trees to a door
//! that is narrower than the robot, or to a bend that is too sharp, and they would then fill the
//! whole hall in front of it. So when a tree has stopped getting nearer to its target:
//!
//! 1. A `Cut` is laid across the opening, just beyond the farthest place that the tree has reached.
//! 2. A `Probe` grows from all the poses on the cut at which the footprint fits, back towards the
//!    tree. A search finds its way out of a tight place far more easily than into one.
//! 3. If the probe joins the tree, its path becomes a branch of the tree, which is then past the
//!    cut. If the probe cannot grow any farther, the robot cannot reach the cut. Both heuristics
//!    then treat the cut as a wall, and lead the trees another way or show that there is none.
//!
//! A probe that fails has searched only the space between the cut and the obstruction, so the work
//! does not depend on the size of the hall.

mod cut;
mod probe;

use self::cut::Cut;
use self::probe::{Probe, ProbeResult};
use super::grid_pose::GridPose;
use super::motion_primitives::TimeDirection;
use super::obstacle_heuristic::ObstacleHeuristic;
use super::tree_pair::TreePair;
use crate::block_astar::{SearchError, StopReason};

/// A tree has stalled after this many expansions that have brought it no nearer to its target.
const STALL_EXPANSIONS: u64 = 128;
/// For each expansion of a stall, this many poses on a cut may be checked for collisions. So a wide
/// opening, which is rarely the cause of a stall, is probed only if the stall lasts.
const CUT_POSES_PER_EXPANSION: u64 = 32;
/// A probe makes this many expansions for each expansion of the stalled tree.
const PROBE_EXPANSIONS_PER_TREE_EXPANSION: u64 = 2;
/// A probe that has reached open space is unlikely to show that its opening is closed. It makes one
/// expansion for this many of the stalled tree.
const OPEN_SPACE_PROBE_INTERVAL: u64 = 4;

/// What `StallMonitor::handle_expansion` has found out.
pub(super) enum Outcome {
    NothingLearned,
    /// Both heuristics have changed. Call `handle_new_heuristic` on the monitors of both trees.
    OpeningClosed,
    /// There is no path, because no opening between the start and the goal is left.
    LastOpeningClosed,
}

/// Watches the progress of one tree, and probes the opening ahead of it when it stalls.
pub(super) struct StallMonitor<'a> {
    /// The direction of the tree that is watched.
    pub direction: TimeDirection,
    /// The node that is nearest to the tree's target, according to the heuristic.
    closest_node: u32,
    /// The cost to go from the block of `closest_node`. `None` before the first expansion.
    least_cost_to_go: Option<u32>,
    /// The tree's expansions since `closest_node` last changed.
    stalled_expansions: u64,
    probe: Option<Probe<'a>>,
}

impl<'a> StallMonitor<'a> {
    pub fn new(direction: TimeDirection) -> Self {
        Self {
            direction,
            closest_node: 0,
            least_cost_to_go: None,
            stalled_expansions: 0,
            probe: None,
        }
    }

    /// The pose at which the tree has come closest to its target, according to the heuristic.
    pub fn closest_pose<'t>(&self, trees: &'t TreePair) -> &'t GridPose {
        &trees.tree(self.direction).node(self.closest_node).pose
    }

    /// Call this after the tree has expanded `node`. A probe's work is added to `expansions`.
    pub fn handle_expansion(
        &mut self,
        trees: &mut TreePair<'a>,
        node: u32,
        cost_limit_cells: f64,
        expansions: &mut u64,
    ) -> Result<Outcome, StopReason> {
        self.stalled_expansions += 1;
        self.record_progress(trees, node)?;
        if self.stalled_expansions < STALL_EXPANSIONS {
            return Ok(Outcome::NothingLearned);
        }
        // A cut is tried again each time that the stall has doubled in length.
        if self.probe.is_none() && self.stalled_expansions.is_power_of_two() {
            self.probe = self.start_probe(trees)?;
        }
        let Some(probe) = &mut self.probe else {
            return Ok(Outcome::NothingLearned);
        };
        let probe_expansions = if probe.has_reached_open_space {
            u64::from(
                self.stalled_expansions
                    .is_multiple_of(OPEN_SPACE_PROBE_INTERVAL),
            )
        } else {
            PROBE_EXPANSIONS_PER_TREE_EXPANSION
        };
        for _ in 0..probe_expansions {
            *expansions += 1;
            match probe.expand_next(trees, cost_limit_cells)? {
                ProbeResult::Growing => {}
                ProbeResult::Joined { node_on_cut } => {
                    self.probe = None;
                    self.record_progress(trees, node_on_cut)?;
                    break;
                }
                ProbeResult::Exhausted => return close(&probe.cut, self.direction, trees),
            }
        }
        Ok(Outcome::NothingLearned)
    }

    /// Brings the tree and this monitor up to date, after an opening has been closed.
    pub fn handle_new_heuristic(
        &mut self,
        trees: &mut TreePair<'a>,
        cost_limit_cells: f64,
    ) -> Result<(), StopReason> {
        let index = self.direction as usize;
        trees.trees[index].update_priorities(&mut trees.heuristics[index], cost_limit_cells)?;
        *self = Self::new(self.direction);
        for node in 0..trees.trees[index].node_count() {
            self.record_progress(trees, node)?;
        }
        Ok(())
    }

    /// Ends the stall if `node` is nearer to the target than all the nodes before it.
    fn record_progress(&mut self, trees: &mut TreePair, node: u32) -> Result<(), StopReason> {
        let index = self.direction as usize;
        let heuristic = &mut trees.heuristics[index];
        let block = heuristic.grid.block_of(&trees.trees[index].node(node).pose);
        let Some(cost_to_go) = heuristic.block_cost_to_go(block)? else {
            return Ok(());
        };
        if self.least_cost_to_go.is_none_or(|least| cost_to_go < least) {
            self.closest_node = node;
            self.least_cost_to_go = Some(cost_to_go);
            self.stalled_expansions = 0;
            self.probe
                .take_if(|probe| probe.cut.is_on_far_side(cost_to_go));
        }
        Ok(())
    }

    /// Returns `None` if no opening lies ahead of the tree that is narrow enough to be probed yet.
    fn start_probe(&self, trees: &mut TreePair<'a>) -> Result<Option<Probe<'a>>, StopReason> {
        if self.least_cost_to_go.is_none() {
            return Ok(None);
        }
        let closest_pose = *self.closest_pose(trees);
        let max_poses = (CUT_POSES_PER_EXPANSION * self.stalled_expansions) as usize;
        let spacing = trees.tree(self.direction).finest_bins().side();
        let heuristic = &mut trees.heuristics[self.direction as usize];
        let checker = &trees.vehicle.checker;
        Cut::ahead_of(&closest_pose, heuristic, checker, spacing, max_poses)?
            .map(|cut| Probe::new(cut, self.direction, trees))
            .transpose()
    }
}

/// Makes both heuristics treat `cut` as a wall for the tree with this `direction`.
fn close(cut: &Cut, direction: TimeDirection, trees: &mut TreePair) -> Result<Outcome, StopReason> {
    // A heuristic's search spreads in the opposite direction to the tree that it guides.
    let own_heuristic = &mut trees.heuristics[direction as usize];
    let steps_from_near_side = cut.steps_from_near_side(own_heuristic);
    own_heuristic.close_steps(cut.steps_from_far_side.iter().copied());
    trees.heuristics[direction.opposite() as usize].close_steps(steps_from_near_side.into_iter());

    let [to_goal, to_start] = &mut trees.heuristics;
    match ObstacleHeuristic::check_connected(to_goal, to_start) {
        Ok(()) => Ok(Outcome::OpeningClosed),
        Err(SearchError::Stopped(reason)) => Err(reason),
        Err(_) => Ok(Outcome::LastOpeningClosed),
    }
}
