//! A weighted Hybrid-A* from one end of the track, at three resolutions at once.
//!
//! A pose is expanded at the coarsest level at which nothing has been yet in its bin. So no pose is
//! lost to a neighbour: near obstacles it waits for a finer level, with shorter moves. Those levels
//! get their turn when the coarse one has stalled, and start where it did.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::PI;

use rustc_hash::FxHashSet;

use super::grid_pose::GridPose;
use super::motion_model::{Fare, Gear, Vehicle};
use super::motion_primitives::Piece;
use super::obstacle_heuristic::Guide;
use crate::block_astar::StopReason;

/// For each level: the side of a bin as a share of the outline's outer radius, and the headings.
const LEVELS: [(f64, f64); 3] = [(0.5, 16.0), (0.2, 40.0), (0.07, 96.0)];
/// The next level is tried once the estimate has grown by this many outer radii.
const STALL: f64 = 4.0;
/// The estimate's weight. What that loses, `shorten` mostly wins back.
const GREED: f64 = 1.3;
const NO_PARENT: u32 = u32::MAX;
/// In place of a move: the node itself is to be expanded.
const STAY: u8 = u8::MAX;

/// A pose at which a track may start or end, and the cost of choosing it.
#[derive(Clone, Copy)]
pub(crate) struct Endpoint {
    pub pose: GridPose,
    pub cost: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub pose: GridPose,
    pub cost: f32,
    pub gear: Option<Gear>,
    parent: u32,
    motion: u8,
}

/// A move from a node. It is checked only when its turn comes, which for most is never.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// The bits of floats that are not negative, which sort as they do.
    priority: Reverse<u32>,
    cost: u32,
    node: u32,
    motion: u8,
}

struct Move {
    piece: Piece,
    end: GridPose,
    fare: Fare,
}

struct Level {
    moves: std::ops::Range<usize>,
    bins: Bins,
    taken: FxHashSet<u64>,
    open: BinaryHeap<Entry>,
    expansions: u64,
}

pub(super) struct Tree<'a> {
    vehicle: &'a Vehicle<'a>,
    guide: Guide<'a>,
    /// 1 for the tree from the start, and -1 for the one that goes back in time from the goal.
    time: f64,
    moves: Vec<Move>,
    levels: [Level; LEVELS.len()],
    /// The roots come first.
    pub nodes: Vec<Node>,
    /// The least cost to go so far, and the node that a move had it from.
    pub closest: (f64, u32),
    /// Expansions at finer levels while the coarse one had nothing left.
    pub straining: u64,
    /// Whether the finer levels are used in the open too.
    pub is_thorough: bool,
    track: Vec<GridPose>,
}

impl<'a> Tree<'a> {
    pub fn new(
        vehicle: &'a Vehicle<'a>,
        guide: Guide<'a>,
        roots: &[Endpoint],
        time: f64,
    ) -> Result<Self, StopReason> {
        let mut moves = Vec::new();
        let levels = std::array::from_fn(|level| {
            let (pieces, bins) = resolution(vehicle, level);
            let first = moves.len();
            moves.extend(pieces.into_iter().map(|forwards| {
                let piece = if time > 0.0 {
                    forwards
                } else {
                    forwards.undone()
                };
                Move {
                    piece,
                    end: piece.end(),
                    fare: vehicle.fare_of(forwards),
                }
            }));
            Level {
                moves: first..moves.len(),
                bins,
                taken: FxHashSet::default(),
                open: BinaryHeap::new(),
                expansions: 0,
            }
        });
        let node = |root: &Endpoint| Node {
            pose: root.pose,
            cost: root.cost as f32,
            gear: None,
            parent: NO_PARENT,
            motion: STAY,
        };
        let nodes = roots.iter().map(node).collect();
        let mut tree = Self {
            vehicle,
            guide,
            time,
            moves,
            levels,
            nodes,
            closest: (f64::INFINITY, 0),
            straining: 0,
            is_thorough: false,
            track: Vec::new(),
        };
        for (number, root) in (0..).zip(roots) {
            tree.offer(&root.pose, root.cost, (number, STAY), f64::INFINITY)?;
        }
        Ok(tree)
    }

    /// Expands one pose, and returns its node and level. Nothing if none is left under `cost_limit_cells`.
    pub fn grow(&mut self, cost_limit_cells: f64) -> Result<Option<(u32, usize)>, StopReason> {
        while let Some((level, entry)) = self.pop() {
            let from = &self.nodes[entry.node as usize];
            let motion = self.moves.get(usize::from(entry.motion));
            let pose = motion.map_or(from.pose, |motion| from.pose.then(&motion.end));
            let bin = self.levels[level].bins.of(&pose);
            if self.levels[level].taken.contains(&bin) {
                self.defer(&pose, entry, level + 1);
                continue;
            }
            let mut node = entry.node;
            if let Some(motion) = motion {
                self.track.clear();
                self.track.push(from.pose);
                motion.piece.trace(self.vehicle.spacing, &mut self.track);
                let checker = &self.vehicle.checker;
                if !(checker.obeys_one_way(&self.track, self.time) && checker.is_clear(&self.track))
                {
                    continue;
                }
                let (cost, gear) = (f32::from_bits(entry.cost), Some(motion.fare.gear));
                node = self.nodes.len() as u32;
                self.nodes.push(Node {
                    pose,
                    cost,
                    gear,
                    parent: entry.node,
                    motion: entry.motion,
                });
            }
            self.levels[level].taken.insert(bin);
            self.levels[level].expansions += 1;
            self.straining += u64::from(level > 0 && self.levels[0].open.is_empty());
            self.expand(node, level, cost_limit_cells)?;
            self.defer(
                &pose,
                Entry {
                    node,
                    motion: STAY,
                    ..entry
                },
                level + 1,
            );
            return Ok(Some((node, level)));
        }
        Ok(None)
    }

    /// A finer level goes next if it is ahead by `STALL`, but never gets more turns than half of a coarser one's.
    fn pop(&mut self) -> Option<(usize, Entry)> {
        let stall = (STALL * self.vehicle.checker.outline.outer) as f32;
        let (mut best, mut turns_left) = (None, u64::MAX);
        for (number, level) in self.levels.iter().enumerate() {
            let Some(top) = level.open.peek().filter(|_| level.expansions < turns_left) else {
                continue;
            };
            let priority = f32::from_bits(top.priority.0) + stall * number as f32;
            if best.is_none_or(|(least, _)| priority < least) {
                best = Some((priority, number));
            }
            turns_left = level.expansions / 2;
        }
        best.and_then(|(_, number)| Some((number, self.levels[number].open.pop()?)))
    }

    fn expand(
        &mut self,
        number: u32,
        level: usize,
        cost_limit_cells: f64,
    ) -> Result<(), StopReason> {
        let (
            Node {
                pose, cost, gear, ..
            },
            vehicle,
        ) = (self.nodes[number as usize], self.vehicle);
        let rate = vehicle.checker.rate(&pose);
        for index in self.levels[level].moves.clone() {
            let Move { end, fare, .. } = &self.moves[index];
            let next = pose.then(end);
            let step =
                fare.per_rate * f64::midpoint(rate, vehicle.checker.rate(&next)) + fare.fixed;
            if step.is_finite() {
                let cost = f64::from(cost) + step + vehicle.cost_of_change(gear, fare.gear);
                self.offer(&next, cost, (number, index as u8), cost_limit_cells)?;
            }
        }
        Ok(())
    }

    fn offer(
        &mut self,
        pose: &GridPose,
        cost: f64,
        (node, motion): (u32, u8),
        cost_limit_cells: f64,
    ) -> Result<(), StopReason> {
        let Some(level) = self.free_level(pose, 0) else {
            return Ok(());
        };
        let Some(advice) = self.guide.advise(self.vehicle.checker.incentre_at(pose))? else {
            return Ok(());
        };
        if advice.cost < self.closest.0 {
            self.closest = (advice.cost, node);
        }
        if cost + advice.cost < cost_limit_cells {
            let cosine = self.time * pose.facing.dot(&advice.direction);
            let priority =
                cost + GREED * (advice.cost + self.vehicle.cost_of_facing(cosine, advice.cost));
            let [priority, cost] = [priority, cost].map(|v| (v as f32).to_bits());
            self.levels[level].open.push(Entry {
                priority: Reverse(priority),
                cost,
                node,
                motion,
            });
        }
        Ok(())
    }

    fn defer(&mut self, pose: &GridPose, entry: Entry, from_level: usize) {
        if let Some(level) = self.free_level(pose, from_level) {
            self.levels[level].open.push(entry);
        }
    }

    /// In the open, the coarse level does nearly all that the finer ones could.
    fn free_level(&self, pose: &GridPose, first: usize) -> Option<usize> {
        let mut levels = (first..LEVELS.len()).take_while(|&level| {
            level == 0 || self.is_thorough || !self.vehicle.checker.is_roomy(pose)
        });
        levels.find(|&level| {
            !self.levels[level]
                .taken
                .contains(&self.levels[level].bins.of(pose))
        })
    }

    /// The number of a node's root, and the poses from there to the node.
    pub fn track_to(&self, node: u32) -> (usize, Vec<GridPose>) {
        let parent = |&node: &u32| {
            Some(self.nodes[node as usize].parent).filter(|&parent| parent != NO_PARENT)
        };
        let line: Vec<u32> = std::iter::successors(Some(node), parent).collect();
        let (root, mut track) = (line[line.len() - 1] as usize, Vec::new());
        for node in line.iter().rev().map(|&node| &self.nodes[node as usize]) {
            if let Some(motion) = self.moves.get(usize::from(node.motion)) {
                motion.piece.trace(self.vehicle.spacing, &mut track);
                track.pop();
            }
            track.push(node.pose);
        }
        (root, track)
    }
}

/// The moves of a level, and bins that each of them leaves.
pub(super) fn resolution(vehicle: &Vehicle, level: usize) -> (Vec<Piece>, Bins) {
    let (share, headings) = LEVELS[level];
    // A robot that is small beside its turning circle or a cell would need a great many bins.
    let scale = vehicle
        .checker
        .outline
        .outer
        .max(vehicle.radius / 3.0)
        .max(4.0);
    let (side, wedge) = (share * scale, 2.0 * PI / headings);
    let moves = vehicle.moves(1.42 * side, 1.05 * wedge);
    let gentlest = moves
        .iter()
        .map(|piece| piece.turn().abs())
        .filter(|&turn| turn > 0.0)
        .fold(wedge, f64::min);
    (moves, Bins::new(side, gentlest))
}

/// Divides poses into squares of position and wedges of heading.
#[derive(Clone, Copy)]
pub(super) struct Bins {
    per_cell: f64,
    per_radian: f64,
}

impl Bins {
    pub fn new(side: f64, wedge: f64) -> Self {
        Self {
            per_cell: 1.0 / side,
            per_radian: 1.0 / wedge,
        }
    }

    pub fn of(self, pose: &GridPose) -> u64 {
        let indices = [
            pose.at.x * self.per_cell,
            pose.at.y * self.per_cell,
            (pose.yaw + PI) * self.per_radian,
        ];
        let [x, y, wedge] = indices.map(|v| u64::from(v as i32 as u32));
        x << 40 ^ y << 16 ^ wedge
    }
}
