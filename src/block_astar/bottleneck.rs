//! Finds the *bottleneck* between the start and the goal: the step with the least clearance on the
//! widest path. It tells the user which gap or obstacle is the reason why there is no path.
//!
//! The technique is a bidirectional widest-path (maximin) search. A region grows from each end, in
//! turns, until the two meet. As in Prim's algorithm, a region always adds the cell on its boundary
//! that has the most clearance.
//!
//! Why it is exact: a region adds a narrow cell only when its whole boundary is at least as narrow,
//! so no path out of the region is wider. Among cells of equal clearance it prefers the one nearest
//! to the other end. So the regions meet soon after the smaller enclosed area is full and its
//! region has passed the bottleneck.
//!
//! A region that has grown through open space for long is probably enclosed, and has to fill all
//! that space. The order of its open steps then makes no difference, so they bypass the priority
//! queue.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::{Limits, StopReason};
use crate::costmap::Obstacle;
use crate::costmap::cost::{Direction, Graph};
use crate::grid::{Cell, STEPS};

/// How many cells are added between two checks of the limits.
const CELLS_PER_LIMIT_CHECK: u64 = 256;
/// After this many open steps in a row, a region's open steps bypass its priority queue.
const OPEN_STEPS_BEFORE_FLOOD: u32 = 20_000;

/// How much room the robot has for a step, ordered from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Clearance {
    /// The cell is an obstacle. Obstacles that are easier to remove rank higher, so if every path
    /// is blocked, the widest path leads through the obstacle that is easiest to remove.
    Shut(Obstacle),
    /// The cell is too near an obstacle. The value is the squared distance to the nearest obstacle,
    /// in cells.
    Narrow(u32),
    /// There is room for the robot, but a one-way zone forbids the step.
    Against,
    /// The robot can take the step.
    Open,
}

/// The step of a path that has the least clearance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bottleneck {
    /// The clearance of the step.
    pub width: Clearance,
    /// The cell that the search entered by the step.
    pub cell: Cell,
    /// The direction of the step, for a robot that travels from the start to the goal.
    pub direction: Direction,
}

/// The inputs of a search for the bottleneck.
pub(crate) struct BottleneckSearch<'a> {
    pub graph: &'a Graph<'a>,
    /// Returns the clearance at a cell of the map.
    pub width_at: &'a dyn Fn(Cell) -> Clearance,
    /// Whether the path may take steps that one-way zones forbid.
    pub may_go_against: bool,
    pub limits: Limits<'a>,
}

impl<'a> BottleneckSearch<'a> {
    /// The bottleneck of the widest path from any of `starts` to any of `goals`. Neither may be
    /// empty, and all their cells must be on the map.
    ///
    /// Returns `None` if one-way zones alone separate the starts from the goals.
    pub fn bottleneck(
        &self,
        [starts, goals]: [&[Cell]; 2],
    ) -> Result<Option<Bottleneck>, StopReason> {
        let mut bottlenecks = BottleneckList::default();
        let mut from_start =
            self.new_region(self.graph.clone(), starts, goals[0], &mut bottlenecks);
        let mut from_goal =
            self.new_region(self.graph.reversed(), goals, starts[0], &mut bottlenecks);
        let mut growing = &mut from_start;
        let mut waiting = &mut from_goal;
        for turn in 0u64.. {
            if turn.is_multiple_of(CELLS_PER_LIMIT_CHECK) {
                self.limits.check()?;
            }
            let Some(step) = growing.take_widest_step() else {
                break;
            };
            let node = step.node as usize;
            let cell = self.graph.costmap.cell(node);

            // Of steps with equal clearance the last one counts, because the earlier ones may only
            // have led along a wall.
            let mut bottleneck_id = step.bottleneck_id;
            if step.clearance < Clearance::Open
                && step.clearance <= bottlenecks.get(bottleneck_id).width
            {
                bottleneck_id = bottlenecks.add(Bottleneck {
                    width: step.clearance,
                    cell,
                    direction: growing.direction_of_travel(step.direction),
                });
            }

            let other_id = waiting.bottleneck_ids[node];
            if other_id != NOT_IN_REGION {
                // The regions have met, and the narrower of their bottlenecks is the answer.
                let own = bottlenecks.get(bottleneck_id);
                let other = bottlenecks.get(other_id);
                return Ok(Some(if own.width <= other.width { own } else { other }));
            }
            growing.bottleneck_ids[node] = bottleneck_id;
            self.queue_neighbours(growing, cell, bottleneck_id);
            std::mem::swap(&mut growing, &mut waiting);
        }
        Ok(None)
    }

    /// Starts a region at `sources`. Each source is the bottleneck of the path that has only that
    /// cell.
    fn new_region(
        &self,
        graph: Graph<'a>,
        sources: &[Cell],
        target: Cell,
        bottlenecks: &mut BottleneckList,
    ) -> WidestPathRegion<'a> {
        let node_count = graph.costs.len();
        let mut region = WidestPathRegion {
            graph,
            target,
            boundary: BinaryHeap::new(),
            flood: VecDeque::new(),
            open_steps_in_a_row: 0,
            states: vec![UNSEEN; node_count],
            bottleneck_ids: vec![NOT_IN_REGION; node_count],
        };
        for &cell in sources {
            let clearance = (self.width_at)(cell);
            let node = self.graph.costmap.index(cell);
            // No step leads to a source, so its direction has no meaning.
            let bottleneck_id = bottlenecks.add(Bottleneck {
                width: clearance,
                cell,
                direction: 0,
            });
            region.states[node] = QUEUED;
            region.bottleneck_ids[node] = bottleneck_id;
            region.queue_step(cell, clearance, bottleneck_id, 0);
        }
        region
    }

    /// Queues the steps from `cell`, which has just been added to `region`. `bottleneck_id` is the
    /// bottleneck of the path to `cell`.
    fn queue_neighbours(&self, region: &mut WidestPathRegion, cell: Cell, bottleneck_id: u32) {
        let costmap = self.graph.costmap;
        let node = costmap.index(cell);
        let forbidden_moves = region.graph.forbidden_moves(node);
        // Away from one-way zones, two straight steps can replace any diagonal step.
        let needs_diagonals = self.graph.model.diagonals
            && (forbidden_moves != 0 || self.graph.is_at_rule_change(node));
        let direction_stride = if needs_diagonals { 1 } else { 2 };

        for direction in (0..STEPS.len()).step_by(direction_stride) {
            let next = neighbour(cell, direction);
            let is_forbidden = forbidden_moves >> direction & 1 == 1;
            if !costmap.geometry().contains(next)
                || region.states[costmap.index(next)] != UNSEEN
                || (is_forbidden && !self.may_go_against)
            {
                continue;
            }
            let cell_clearance = (self.width_at)(next);
            let mut step_clearance = cell_clearance;
            if direction % 2 == 1 {
                // A diagonal step also needs room in the two cells that it passes between.
                for beside in [direction + 1, direction - 1] {
                    step_clearance = step_clearance.min((self.width_at)(neighbour(cell, beside)));
                }
            }
            if is_forbidden {
                step_clearance = step_clearance.min(Clearance::Against);
            }
            // If the step is narrower than the cell, another step into the cell may be wider. The
            // cell then stays unseen, so that it can be queued again.
            if step_clearance == cell_clearance {
                region.states[costmap.index(next)] = QUEUED;
            }
            region.queue_step(next, step_clearance, bottleneck_id, direction as u8);
        }
    }
}

/// The cell one step from `cell`. `direction` is taken modulo 8.
fn neighbour(cell: Cell, direction: Direction) -> Cell {
    let (dx, dy) = STEPS[direction % STEPS.len()];
    cell.shifted(dx, dy)
}

/// The bottlenecks of the paths found so far. Many paths share one, so they refer to it by an id.
/// Ids count from 1, which leaves 0 for [`NOT_IN_REGION`].
#[derive(Default)]
struct BottleneckList(Vec<Bottleneck>);

impl BottleneckList {
    /// Stores a bottleneck, and returns its id.
    fn add(&mut self, bottleneck: Bottleneck) -> u32 {
        self.0.push(bottleneck);
        self.0.len() as u32
    }

    fn get(&self, id: u32) -> Bottleneck {
        self.0[id as usize - 1]
    }
}

/// The bottleneck id of a node that is not in the region.
const NOT_IN_REGION: u32 = 0;
/// The state of a node into which a step may still be queued.
const UNSEEN: u8 = 0;
/// The state of a node for which the widest possible step is in the queue.
const QUEUED: u8 = 1;
/// The state of a node that has been taken from the queue.
const ADDED: u8 = 2;

/// The cells that have been reached from one end.
///
/// `states` and `bottleneck_ids` are plain integers that start as zero, so the operating system
/// provides their memory only where they are written.
struct WidestPathRegion<'a> {
    /// The graph, which is reversed for the region that grows from the goal.
    graph: Graph<'a>,
    /// A cell at the other end, towards which the region prefers to grow.
    target: Cell,
    /// The steps that lead out of the region.
    boundary: BinaryHeap<BoundaryStep>,
    /// Further steps that lead out of the region. They are all open, and are taken first.
    flood: VecDeque<BoundaryStep>,
    open_steps_in_a_row: u32,
    /// For each node, [`UNSEEN`], [`QUEUED`] or [`ADDED`].
    states: Vec<u8>,
    /// For each node, the id of the bottleneck on the path to it, or [`NOT_IN_REGION`].
    bottleneck_ids: Vec<u32>,
}

/// A step out of a region. Steps are ordered by their fields, from the first to the last, and the
/// greatest is taken first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct BoundaryStep {
    clearance: Clearance,
    /// The squared distance to the region's target, as the bits of an `f32`. Those fit in 32 bits,
    /// and have the same order as the distances.
    distance_to_target: Reverse<u32>,
    /// The node that the step enters.
    node: u32,
    /// The id of the bottleneck on the path before this step.
    bottleneck_id: u32,
    /// The direction of the step on the region's graph.
    direction: u8,
}

impl WidestPathRegion<'_> {
    fn queue_step(&mut self, cell: Cell, clearance: Clearance, bottleneck_id: u32, direction: u8) {
        let squared_distance = cell.squared_distance(self.target) as f32;
        let step = BoundaryStep {
            clearance,
            distance_to_target: Reverse(squared_distance.to_bits()),
            node: self.graph.costmap.index(cell) as u32,
            bottleneck_id,
            direction,
        };
        if clearance == Clearance::Open && self.open_steps_in_a_row >= OPEN_STEPS_BEFORE_FLOOD {
            self.flood.push_back(step);
        } else {
            self.boundary.push(step);
        }
    }

    /// Takes the widest step into a node that has not been added, and marks that node as added.
    /// Returns `None` if the region cannot grow.
    fn take_widest_step(&mut self) -> Option<BoundaryStep> {
        while let Some(step) = self.flood.pop_front().or_else(|| self.boundary.pop()) {
            let state = &mut self.states[step.node as usize];
            if *state != ADDED {
                *state = ADDED;
                if step.clearance == Clearance::Open {
                    self.open_steps_in_a_row += 1;
                } else {
                    self.open_steps_in_a_row = 0;
                }
                return Some(step);
            }
        }
        None
    }

    /// The direction in which the robot would take a step that has `direction` on the region's
    /// graph.
    fn direction_of_travel(&self, direction: u8) -> Direction {
        let direction = usize::from(direction);
        if self.graph.is_reversed {
            (direction + STEPS.len() / 2) % STEPS.len()
        } else {
            direction
        }
    }
}
