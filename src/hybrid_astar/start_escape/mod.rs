//! Escapes: short paths out of a start pose at which the padded footprint overlaps an obstacle.
//!
//! If only the padding overlaps at the start, `body_rule` keeps the rest clear. In any case an escape
//! deepens the overlap by less than one cell, and `wall_crossing` keeps it from passing through a
//! wall. A robot that is in a keepout zone almost as far as its incentre, or farther, may
//! drive any distance to leave the zone.
//!
//! In this file, a *wall* is any obstacle cell that is not merely part of a keepout zone. The
//! *depth* of a cell is how far its centre lies inside the footprint.
//!
//! `OverlapRule` says which steps an escape may use, and `escapes` is a best-first search over
//! motion primitives under that rule.

mod body_rule;
mod wall_crossing;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use self::body_rule::BodyRule;
use self::wall_crossing::WallCrossingRule;
use super::collision_checker::CollisionChecker;
use super::grid_pose::GridPose;
use super::motion_model::Vehicle;
use super::motion_primitives::Primitive;
use super::resolution_levels::{FINE_LEVEL, MEDIUM_LEVEL, PoseBins, ResolutionLevel};
use crate::block_astar::{EscapeError, Limits};
use crate::grid::{Cell, GridPoint, Rect};

/// How much the greatest depth may grow during an escape, in cells. Depths are measured to the
/// centres of cells. With the corner of a cell's square, the overlap still grows by under one cell.
const MAX_DEEPENING: f64 = 0.7;
/// The depth of a cell whose side just touches the footprint.
const TOUCHING_DEPTH: f64 = -0.5;
/// The allowance for rounding errors when depths are compared, in cells.
const DEPTH_TOLERANCE: f64 = 1e-6;
/// An overlap is too deep if it comes within this many cells of the inscribed radius.
const INCENTRE_MARGIN: f64 = 1.5;
/// An overlap of less than this many cells is never too deep, however small the robot is.
const MIN_DEPTH_LIMIT: f64 = 1.0;
/// The cost of a step for each cell by which it is deeper than the start. The padding may be
/// thinner than a cell, so the robot should go deeper only if it must.
const DEEPENING_COST: f64 = 20.0;
/// The weight of the straight-line distance that guides the search out of a keepout zone.
const ZONE_HEURISTIC_WEIGHT: f64 = 1.5;
/// The most escapes that are returned. The first may end facing a wall, so Hybrid A* gets a choice.
const MAX_ESCAPES: usize = 24;
/// The search for the nearest free cell first looks this many cells around the robot.
const FIRST_SEARCH_MARGIN: usize = 32;
/// How many entries the search takes from its open list between two checks of the limits.
const ENTRIES_PER_LIMIT_CHECK: u64 = 256;
/// A robot that stands beside a wall swings its tail into the wall on any tight turn. So the start
/// is also left along gentle arcs with these radii.
const GENTLE_RADII_M: [f64; 7] = [1.5, 2.0, 3.0, 4.0, 6.0, 9.0, 16.0];
/// The index of the start pose in `PoseEscapeSearch::nodes`.
const START_NODE: usize = 0;

/// A path from the start to a pose at which the footprint fits.
pub(crate) struct Escape {
    /// The cost in cells.
    pub cost: f64,
    /// The poses, including both ends.
    pub path: Vec<GridPose>,
}

impl Escape {
    /// The length in cells, as `escape_step_length` measures it.
    pub fn length(&self, checker: &CollisionChecker) -> f64 {
        let steps = self.path.windows(2);
        steps
            .map(|step| escape_step_length(checker, &step[0], &step[1]))
            .sum()
    }
}

/// Finds escapes from `start` that are at most `max_length_cells` long. The distance that is driven
/// to leave a keepout zone does not count. If the footprint fits at `start`, the only escape is
/// that one pose.
///
/// The list is never empty. It is in the order of a best-first search, so the cheapest escape comes
/// first, except where the weighted heuristic in a keepout zone changes the order.
pub(crate) fn escapes(
    vehicle: &Vehicle,
    start: &GridPose,
    max_length_cells: f64,
    limits: Limits,
) -> Result<Vec<Escape>, EscapeError> {
    let checker = &vehicle.checker;
    if checker.fits(start) {
        return Ok(vec![Escape {
            cost: 0.0,
            path: vec![*start],
        }]);
    }
    let rule = OverlapRule::new(checker, start).ok_or(EscapeError::TooDeep)?;
    let mut level = FINE_LEVEL;
    let mut zone_exit = None;
    if rule.starts_deep_in_zone {
        level = MEDIUM_LEVEL;
        zone_exit = nearest_free_point(checker, start.at);
    }
    let resolution = ResolutionLevel::new(vehicle, level);
    let start_node = EscapeNode {
        pose: *start,
        parent: START_NODE,
        cost: 0.0,
        length: 0.0,
    };
    let start_entry = OpenEscapeNode {
        priority_bits: 0,
        node: START_NODE,
    };
    let mut search = PoseEscapeSearch {
        vehicle,
        rule,
        max_length_cells,
        zone_exit,
        bins: resolution.bins,
        nodes: vec![start_node],
        open: BinaryHeap::from([Reverse(start_entry)]),
        closed: FxHashSet::default(),
        escape_bins: FxHashSet::default(),
    };
    for arc in gentle_arcs(vehicle, &resolution.primitives, max_length_cells) {
        search.follow_primitive(START_NODE, arc);
    }
    search.run(&resolution.primitives, limits)
}

/// Arcs of `length_cells` with each of the `GENTLE_RADII_M` that the robot can drive, to both sides.
/// They go forwards or in reverse, as the straight ones among `primitives` do.
fn gentle_arcs(vehicle: &Vehicle, primitives: &[Primitive], length_cells: f64) -> Vec<Primitive> {
    let resolution = vehicle.checker.costmap.geometry().resolution();
    let mut arcs = Vec::new();
    for primitive in primitives {
        let &Primitive::Arc {
            distance,
            turn: 0.0,
        } = primitive
        else {
            continue;
        };
        for radius_cells in GENTLE_RADII_M.map(|radius_m| radius_m / resolution) {
            if radius_cells > vehicle.capabilities.turning_radius && length_cells > 0.0 {
                arcs.extend([1.0, -1.0].map(|side| Primitive::Arc {
                    distance: length_cells.copysign(distance),
                    turn: side * length_cells / radius_cells,
                }));
            }
        }
    }
    arcs
}

/// The length of a step, as it counts towards the limit on an escape's length. It is the distance
/// that the origin moves or the distance that the inscribed circle's edge turns, whichever is more.
pub(super) fn escape_step_length(
    checker: &CollisionChecker,
    from: &GridPose,
    to: &GridPose,
) -> f64 {
    let turned_distance = from.turn_to(to).abs() * checker.footprint.inscribed_radius;
    (to.at - from.at).norm().max(turned_distance)
}

/// Decides which steps an escape from a given start may use.
pub(super) struct OverlapRule<'a> {
    checker: &'a CollisionChecker<'a>,
    /// The greatest depth at the start. It ignores keepout zones if `starts_deep_in_zone` is true.
    start_depth: f64,
    /// Whether the start is so deep in a keepout zone that the escape may drive through zones.
    starts_deep_in_zone: bool,
    crossing_rule: WallCrossingRule<'a>,
    body_rule: BodyRule<'a>,
}

/// The overlap at a pose that an `OverlapRule` allows.
pub(super) struct AllowedOverlap {
    /// How many cells deeper the overlap is than at the start. It is negative if it is shallower.
    deepening: f64,
    /// Whether the robot started deep in a keepout zone, and still overlaps a zone at this pose.
    pub is_leaving_zone: bool,
}

impl<'a> OverlapRule<'a> {
    /// Returns `None` if the robot is too deep in a wall to escape.
    pub fn new(checker: &'a CollisionChecker<'a>, start: &GridPose) -> Option<Self> {
        let depths = OverlapDepths::at(checker, start, f64::INFINITY);
        let depth_limit =
            (checker.footprint.inscribed_radius - INCENTRE_MARGIN).max(MIN_DEPTH_LIMIT);
        let incentre = Cell::containing(checker.incentre_at(start));
        let starts_deep_in_zone =
            depths.zone >= depth_limit || checker.costmap.is_only_zone(incentre);
        let start_depth = if starts_deep_in_zone {
            depths.wall
        } else {
            depths.wall.max(depths.zone)
        };
        if start_depth < depth_limit {
            Some(Self {
                checker,
                body_rule: BodyRule::new(checker, start),
                start_depth,
                starts_deep_in_zone,
                crossing_rule: WallCrossingRule::new(checker, start, starts_deep_in_zone)?,
            })
        } else {
            None
        }
    }

    /// The overlap at the end of a step. Returns `None` if that is too deep, if the step makes the
    /// body touch something, or if it passes through a wall.
    pub fn check_step(&self, from: &GridPose, to: &GridPose) -> Option<AllowedOverlap> {
        // A robot that is leaving a zone only needs to know whether it still overlaps one.
        let sufficient_zone_depth = if self.starts_deep_in_zone {
            0.0
        } else {
            f64::INFINITY
        };
        let depths = OverlapDepths::at(self.checker, to, sufficient_zone_depth);
        let depth = if self.starts_deep_in_zone {
            depths.wall
        } else {
            depths.wall.max(depths.zone)
        };
        // A robot that starts deep in a zone, but clear of all walls, must stay clear of them.
        let max_depth = if self.start_depth > TOUCHING_DEPTH || !self.starts_deep_in_zone {
            self.start_depth + MAX_DEEPENING
        } else {
            TOUCHING_DEPTH
        };
        if depth <= max_depth + DEPTH_TOLERANCE
            && self.body_rule.allows_step(from, to)
            && self.crossing_rule.allows_step(from, to)
        {
            Some(AllowedOverlap {
                deepening: depth - self.start_depth,
                is_leaving_zone: self.starts_deep_in_zone && depths.zone > TOUCHING_DEPTH,
            })
        } else {
            None
        }
    }
}

/// The greatest depth of a wall's cell and of a keepout zone's cell. Each is `TOUCHING_DEPTH` if no
/// such cell is deeper than that.
struct OverlapDepths {
    wall: f64,
    zone: f64,
}

impl OverlapDepths {
    /// The cells of zones are no longer measured once one is deeper than `sufficient_zone_depth`.
    fn at(checker: &CollisionChecker, pose: &GridPose, sufficient_zone_depth: f64) -> Self {
        let centre = Cell::containing(checker.incentre_at(pose));
        // The two extra cells allow for rounding the radius and the centre to whole cells.
        let radius = checker.footprint.circumscribed_radius as i32 + 2;
        let mut depths = Self {
            wall: TOUCHING_DEPTH,
            zone: TOUCHING_DEPTH,
        };
        for dy in -radius..=radius {
            for dx in -radius..=radius {
                let cell = centre.shifted(dx, dy);
                if !checker.distance_field.is_obstacle(cell) {
                    continue;
                }
                let is_zone = checker.costmap.is_only_zone(cell);
                if is_zone && depths.zone > sufficient_zone_depth {
                    continue;
                }
                let in_robot_frame = pose.rotate_to_robot(cell.centre() - pose.at);
                let depth = checker.footprint.depth_of(in_robot_frame);
                if is_zone {
                    depths.zone = depths.zone.max(depth);
                } else {
                    depths.wall = depths.wall.max(depth);
                }
            }
        }
        depths
    }
}

/// A pose that the search has reached. Every step of a primitive gets a node.
struct EscapeNode {
    pose: GridPose,
    /// The index of the previous node.
    parent: usize,
    /// The cost from the start.
    cost: f64,
    /// The length from the start, without the steps that were driven to leave a keepout zone.
    length: f64,
}

/// An entry of the open list. Entries are compared field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OpenEscapeNode {
    /// The bits of an `f64` that is never negative. They sort in the same order as the values.
    priority_bits: u64,
    node: usize,
}

struct PoseEscapeSearch<'a> {
    vehicle: &'a Vehicle<'a>,
    rule: OverlapRule<'a>,
    max_length_cells: f64,
    /// The point that guides the search out of a large keepout zone. `None` if the start is not
    /// deep in a zone, or if the map has no free cell.
    zone_exit: Option<GridPoint>,
    bins: PoseBins,
    nodes: Vec<EscapeNode>,
    open: BinaryHeap<Reverse<OpenEscapeNode>>,
    /// The keys of the bins in which a node has been expanded.
    closed: FxHashSet<u64>,
    /// The keys of the bins in which an escape ends. A large robot has large bins, so its way out
    /// may lie in the very bin that it starts in.
    escape_bins: FxHashSet<u64>,
}

impl PoseEscapeSearch<'_> {
    fn run(
        &mut self,
        primitives: &[Primitive],
        limits: Limits,
    ) -> Result<Vec<Escape>, EscapeError> {
        let mut escapes = Vec::new();
        let mut taken_count = 0u64;
        while escapes.len() < MAX_ESCAPES
            && let Some(Reverse(OpenEscapeNode { node, .. })) = self.open.pop()
        {
            if taken_count.is_multiple_of(ENTRIES_PER_LIMIT_CHECK) {
                limits.check().map_err(EscapeError::Stopped)?;
            }
            taken_count += 1;
            let pose = self.nodes[node].pose;
            let bin = self.bins.key(&pose);
            if self.vehicle.checker.fits(&pose) {
                if self.escape_bins.insert(bin) {
                    escapes.push(self.escape_to(node));
                }
            } else if self.closed.insert(bin) {
                for &primitive in primitives {
                    self.follow_primitive(node, primitive);
                }
            }
        }
        if escapes.is_empty() {
            Err(EscapeError::TooDeep)
        } else {
            Ok(escapes)
        }
    }

    /// Follows `primitive` from the node `from`, step by step. The first pose at which the
    /// footprint fits, or else the primitive's last pose, goes on the open list. No pose goes on
    /// the list if an earlier step breaks the overlap rule or the limit on length.
    fn follow_primitive(&mut self, from: usize, primitive: Primitive) {
        let vehicle = self.vehicle;
        let mut poses = vec![self.nodes[from].pose];
        primitive.append_poses(vehicle.pose_spacing, &mut poses);
        let end_pose = poses[poses.len() - 1];
        if self.closed.contains(&self.bins.key(&end_pose)) {
            return;
        }
        let step_count = (poses.len() - 1) as f64;
        let cost_per_step = vehicle.primitive_cost(primitive).weighted_length / step_count;

        let mut parent = from;
        for step in poses.windows(2) {
            let pose = step[1];
            let Some(overlap) = self.rule.check_step(&step[0], &pose) else {
                return;
            };
            let mut length = self.nodes[parent].length;
            if !overlap.is_leaving_zone {
                length += escape_step_length(&vehicle.checker, &step[0], &pose);
            }
            if length > self.max_length_cells {
                return;
            }
            let deepening_cost = DEEPENING_COST * overlap.deepening.max(0.0);
            let cost = self.nodes[parent].cost + cost_per_step + deepening_cost;
            let node = self.nodes.len();
            self.nodes.push(EscapeNode {
                pose,
                parent,
                cost,
                length,
            });
            if pose == end_pose || vehicle.checker.fits(&pose) {
                let cost_to_go = match self.zone_exit {
                    Some(exit) if overlap.is_leaving_zone => {
                        ZONE_HEURISTIC_WEIGHT * (exit - pose.at).norm()
                    }
                    _ => 0.0,
                };
                self.open.push(Reverse(OpenEscapeNode {
                    priority_bits: (cost + cost_to_go).to_bits(),
                    node,
                }));
                return;
            }
            parent = node;
        }
    }

    /// The escape that ends at `last_node`.
    fn escape_to(&self, last_node: usize) -> Escape {
        let mut node = last_node;
        let mut path = vec![self.nodes[node].pose];
        while node != START_NODE {
            node = self.nodes[node].parent;
            path.push(self.nodes[node].pose);
        }
        path.reverse();
        Escape {
            cost: self.nodes[last_node].cost,
            path,
        }
    }
}

/// The centre of a cell near `from` in which the inscribed circle may fit. The cell is the nearest
/// within a square that doubles in size until it holds one. Returns `None` if the map has none.
fn nearest_free_point(checker: &CollisionChecker, from: GridPoint) -> Option<GridPoint> {
    let own_cell = Cell::containing(from);
    let bounds = checker.costmap.geometry().bounds();
    let mut margin = FIRST_SEARCH_MARGIN;
    loop {
        let nearest = Rect::around(own_cell, margin, bounds)
            .cells()
            .filter(|cell| checker.inscribed_circle_cost(cell.centre()).is_finite())
            .min_by_key(|cell| cell.squared_distance(own_cell));
        if let Some(cell) = nearest {
            return Some(cell.centre());
        }
        if margin >= bounds.x1.max(bounds.y1) {
            return None;
        }
        margin *= 2;
    }
}
