//! Grows a tree from each end, until a curve joins the two.
//!
//! A tight spot is far easier to leave than to find the way into, and so each end is left by a tree
//! of its own. An end that is shut in also ends the search after work bounded by its own region.

use std::f64::consts::PI;

use rustc_hash::FxHashMap;

use super::analytic_expansion::connect;
use super::grid_pose::GridPose;
use super::motion_model::Vehicle;
use super::obstacle_heuristic::Guide;
use super::tree::{Bins, Endpoint, Tree};
use crate::block_astar::{Limits, SearchError, StopReason};
use crate::grid::GridPoint;

/// A tree that has nothing left but finer levels gets this many expansions of those.
const PATIENCE: u64 = 40_000;
/// It bounds the memory, which is some 150 bytes for each.
const MAX_EXPANSIONS: u64 = 500_000;
/// The expansions that are spent on beating a track that is known already.
const CONTEST: u64 = 1500;
/// 2^64 over the golden ratio, whose multiples spread evenly.
const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;
/// How many meeting places ahead a tree looks for the other.
const SIGHTS: [f64; 3] = [2.5, 1.2, 0.0];

#[derive(Clone, Copy, Debug)]
pub(crate) enum HybridError {
    /// Not even the widest circle in the outline gets through, or the search was stopped.
    Search(SearchError),
    /// The tree from the start, or else the one from the goal, got no farther than a point.
    TooTight {
        from_start: bool,
        at: GridPoint,
    },
    ExpansionLimit,
}

impl From<StopReason> for HybridError {
    fn from(stop: StopReason) -> Self {
        Self::Search(stop.into())
    }
}

pub(crate) struct HybridAStar<'a> {
    pub vehicle: &'a Vehicle<'a>,
    pub limits: Limits<'a>,
    /// Tracks that cost more are of no interest.
    pub cost_limit_cells: f64,
    pub expansions: u64,
}

/// A track, and the number of the start that it leaves from.
type Found = (usize, Vec<GridPose>);

impl<'a> HybridAStar<'a> {
    /// The outline fits at all the roots, of which there is at least one at each end.
    pub fn run(&mut self, starts: &[Endpoint], goals: &[Endpoint]) -> Result<Found, HybridError> {
        let (mut cost_limit_cells, mut best) = (self.cost_limit_cells, None);
        let from = &starts[0];
        // Of many goals only the best few are worth a curve.
        for to in goals.iter().take(8).filter(|to| to.cost <= goals[0].cost) {
            let left = cost_limit_cells - from.cost - to.cost;
            if let Some(way) = connect(self.vehicle, [&from.pose, &to.pose], [None; 2], left) {
                (cost_limit_cells, best) = (
                    from.cost + way.cost + to.cost,
                    Some((way.is_unbeatable, way.track)),
                );
            }
        }
        match best {
            Some((true, track)) => Ok((0, track)),
            Some((false, track)) => Ok(self
                .grow(starts, goals, cost_limit_cells, false)
                .unwrap_or((0, track))),
            None => match self.grow(starts, goals, cost_limit_cells, false) {
                // A car may need just the right approach from far out in the open.
                Err(HybridError::TooTight { .. })
                    if cost_limit_cells.is_infinite() && !self.vehicle.can_spin() =>
                {
                    self.grow(starts, goals, cost_limit_cells, true)
                }
                outcome => outcome,
            },
        }
    }

    fn trees(&self, starts: &[Endpoint], goals: &[Endpoint]) -> Result<[Tree<'a>; 2], HybridError> {
        let (checker, limits) = (&self.vehicle.checker, self.limits);
        let guide = |ends: &[Endpoint], from: &Endpoint, time| {
            Guide::new(
                checker,
                ends.iter()
                    .map(|end| (checker.incentre_at(&end.pose), end.cost)),
                checker.incentre_at(&from.pose),
                time,
                limits,
            )
        };
        let (mut to_goal, mut to_start) = (
            guide(goals, &starts[0], 1.0),
            guide(starts, &goals[0], -1.0),
        );
        if let Some(sealed) = to_goal.meet(&mut to_start)? {
            return Err(HybridError::Search(
                [SearchError::GoalEnclosed, SearchError::StartEnclosed][sealed],
            ));
        }
        Ok([
            Tree::new(self.vehicle, to_goal, starts, 1.0)?,
            Tree::new(self.vehicle, to_start, goals, -1.0)?,
        ])
    }

    fn grow(
        &mut self,
        starts: &[Endpoint],
        goals: &[Endpoint],
        mut cost_limit_cells: f64,
        is_thorough: bool,
    ) -> Result<Found, HybridError> {
        let (mut trees, mut meeting) = (self.trees(starts, goals)?, Meeting::new(self.vehicle));
        trees
            .iter_mut()
            .for_each(|tree| tree.is_thorough = is_thorough);
        let (mut last, mut best) = (
            if cost_limit_cells.is_finite() {
                CONTEST
            } else {
                MAX_EXPANSIONS
            },
            None,
        );
        let mut failure = HybridError::ExpansionLimit;
        for count in 0u64.. {
            let side = count as usize % 2;
            if count % 256 == 0 && best.is_none() {
                self.limits.check()?;
            }
            let grown = trees[side]
                .grow(cost_limit_cells)?
                .filter(|_| trees[side].straining < PATIENCE);
            let Some((node, level)) = grown else {
                let closest = &trees[side].nodes[trees[side].closest.1 as usize].pose;
                failure = HybridError::TooTight {
                    from_start: side == 0,
                    at: self.vehicle.checker.incentre_at(closest),
                };
                break;
            };
            self.expansions += 1;
            // The last resort is a curve of any length, to a node that is as good as drawn by lot.
            let by_lot = (is_thorough && count % 8 < 2).then(|| {
                (count.wrapping_mul(SCATTER) >> 32) as u32 % trees[1 - side].nodes.len() as u32
            });
            let near = meeting
                .partners(&trees[side], side, (node, level))
                .map(|other| (other, 1.5));
            for (other, detour) in near.chain(by_lot.map(|other| (other, f64::INFINITY))) {
                let pair = if side == 0 {
                    [node, other]
                } else {
                    [other, node]
                };
                if let Some((cost, bridge)) = meeting.bridge(&trees, pair, detour, cost_limit_cells)
                {
                    (cost_limit_cells, best, last) =
                        (cost, Some((pair, bridge)), last.min(count + count / 8 + 20));
                }
            }
            if count >= last {
                break;
            }
        }
        let ([near, far], bridge) = best.ok_or(failure)?;
        let ((start, mut track), (_, back)) = (trees[0].track_to(near), trees[1].track_to(far));
        track.extend(
            bridge
                .into_iter()
                .skip(1)
                .chain(back.into_iter().rev().skip(1)),
        );
        Ok((start, track))
    }
}

/// Where each tree has been, and heading which way.
struct Meeting<'a> {
    vehicle: &'a Vehicle<'a>,
    side: f64,
    visited: [FxHashMap<u64, u32>; 2],
}

impl<'a> Meeting<'a> {
    fn new(vehicle: &'a Vehicle<'a>) -> Self {
        let side = 0.7 * vehicle.radius.max(vehicle.checker.outline.outer).max(4.0);
        Self {
            vehicle,
            side,
            visited: Default::default(),
        }
    }

    /// Notes a node, and returns those of the other tree that lie ahead of it.
    fn partners(
        &mut self,
        tree: &Tree,
        side: usize,
        (number, level): (u32, usize),
    ) -> impl Iterator<Item = u32> + use<> {
        let (node, bins) = (&tree.nodes[number as usize], Bins::new(self.side, PI / 4.0));
        // The first to come is the cheapest. Where it is tight, each of the others is worth a try.
        let known = self.visited[side]
            .entry(bins.of(&node.pose))
            .or_insert(number);
        *known = if level > 0 { number } else { *known };
        let is_backwards = (side == 1) != node.gear.is_some_and(|gear| gear.direction < 0);
        let stride = node.pose.facing * if is_backwards { -self.side } else { self.side };
        let ahead = SIGHTS.map(|sight| {
            bins.of(&GridPose {
                at: node.pose.at + stride * sight,
                ..node.pose
            })
        });
        ahead
            .map(|bin| self.visited[1 - side].get(&bin).copied())
            .into_iter()
            .flatten()
    }

    /// The cost of the whole track through two nodes, and its poses between them.
    fn bridge(
        &self,
        trees: &[Tree; 2],
        pair: [u32; 2],
        detour: f64,
        cost_limit_cells: f64,
    ) -> Option<(f64, Vec<GridPose>)> {
        let [from, to] = [0, 1].map(|side| &trees[side].nodes[pair[side] as usize]);
        let spent = f64::from(from.cost + to.cost);
        // A loop would be a poor way to join two poses that are nearly in line.
        let rate = self
            .vehicle
            .checker
            .rate(&from.pose)
            .max(self.vehicle.checker.rate(&to.pose));
        let most = detour * rate * ((to.pose.at - from.pose.at).norm() + 2.0 * self.side);
        let way = connect(
            self.vehicle,
            [&from.pose, &to.pose],
            [from.gear, to.gear],
            most.min(cost_limit_cells - spent),
        )?;
        Some((spent + way.cost, way.track))
    }
}
