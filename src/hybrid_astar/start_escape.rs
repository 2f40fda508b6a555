//! Ways out for a robot whose padded outline overlaps something.
//!
//! An escape is short, and deepens the overlap by less than a cell. Nothing comes as deep as the
//! outline's heart, so no wall can pass through it. A robot that is that deep in a keepout zone may
//! take any length to leave it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::collision_checker::CollisionChecker;
use super::grid_pose::GridPose;
use super::motion_model::Vehicle;
use super::tree::resolution;
use crate::block_astar::{EscapeError, Limits};
use crate::grid::{Cell, GridPoint, Rect};

/// Depths are those of cells' centres. With a square's corner this stays under a cell.
const DEEPENING: f64 = 0.7;
/// The depth of a cell that just touches.
const TOUCHING: f64 = -0.5;
/// The first way out may face a wall, so the search gets a choice.
const EXITS: usize = 24;

pub(super) struct Rule<'a> {
    checker: &'a CollisionChecker<'a>,
    at_start: f64,
    is_in_zone: bool,
}

impl<'a> Rule<'a> {
    /// Nothing if the robot is too deep in.
    pub fn new(checker: &'a CollisionChecker<'a>, start: &GridPose) -> Option<Self> {
        let [walls, zones] = depths(checker, start);
        let too_deep = (checker.outline.inner - 1.5).max(1.0);
        let is_in_zone = zones >= too_deep;
        let at_start = if is_in_zone { walls } else { walls.max(zones) };
        (at_start < too_deep).then_some(Self {
            checker,
            at_start,
            is_in_zone,
        })
    }

    /// How much deeper a pose is than the start, and whether it is still on its way out of a zone.
    /// Nothing if it is too deep.
    pub fn judge(&self, pose: &GridPose) -> Option<(f64, bool)> {
        let [walls, zones] = depths(self.checker, pose);
        let depth = if self.is_in_zone {
            walls
        } else {
            walls.max(zones)
        };
        let most = if self.at_start > TOUCHING || !self.is_in_zone {
            self.at_start + DEEPENING
        } else {
            TOUCHING
        };
        (depth <= most + 1e-6)
            .then_some((depth - self.at_start, self.is_in_zone && zones > TOUCHING))
    }
}

/// How deep inside the outline the deepest cell of a wall is, and that of a zone.
fn depths(checker: &CollisionChecker, pose: &GridPose) -> [f64; 2] {
    let (heart, reach) = (
        Cell::containing(checker.incentre_at(pose)),
        checker.outline.outer as i32 + 2,
    );
    let mut deepest = [TOUCHING; 2];
    for cell in
        (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| heart.shifted(dx, dy)))
    {
        if checker.field.is_solid(cell) {
            let depth = &mut deepest[usize::from(checker.costmap.is_only_zone(cell))];
            *depth = depth.max(
                checker
                    .outline
                    .depth_of(pose.unrotate(cell.centre() - pose.at)),
            );
        }
    }
    deepest
}

/// How far the robot moves in a step, at the middle or by turning.
pub(super) fn stride(checker: &CollisionChecker, from: &GridPose, to: &GridPose) -> f64 {
    (to.at - from.at)
        .norm()
        .max(from.turn_to(to).abs() * checker.outline.inner)
}

struct Step {
    pose: GridPose,
    parent: usize,
    cost: f64,
    /// Outside any zone.
    length: f64,
}

/// Tracks from `start` to poses at which the outline fits, with their costs. The cheapest is first.
pub(crate) fn escapes(
    vehicle: &Vehicle,
    start: &GridPose,
    max_length: f64,
    limits: Limits,
) -> Result<Vec<(f64, Vec<GridPose>)>, EscapeError> {
    let checker = &vehicle.checker;
    if checker.fits(start) {
        return Ok(vec![(0.0, vec![*start])]);
    }
    let rule = Rule::new(checker, start).ok_or(EscapeError::TooDeep)?;
    let (moves, bins) = resolution(vehicle, if rule.is_in_zone { 1 } else { 2 });
    let beyond = rule
        .is_in_zone
        .then(|| nearest_beyond_zones(checker, start.at))
        .flatten();
    let mut steps = vec![Step {
        pose: *start,
        parent: 0,
        cost: 0.0,
        length: 0.0,
    }];
    let (mut open, mut taken, mut exits) = (
        BinaryHeap::from([Reverse((0, 0))]),
        FxHashSet::default(),
        Vec::new(),
    );
    while let Some(Reverse((_, index))) = open.pop().filter(|_| exits.len() < EXITS) {
        limits.check().map_err(EscapeError::Stopped)?;
        if index > 0 && checker.fits(&steps[index].pose) {
            exits.extend(taken.insert(bins.of(&steps[index].pose)).then_some(index));
            continue;
        } else if !taken.insert(bins.of(&steps[index].pose)) {
            continue;
        }
        for &piece in &moves {
            let (mut track, mut parent, fare) =
                (vec![steps[index].pose], index, vehicle.fare_of(piece));
            piece.trace(vehicle.spacing, &mut track);
            if taken.contains(&bins.of(&track[track.len() - 1])) {
                continue;
            }
            for w in track.windows(2) {
                let Some((deeper, is_in_zone)) = rule.judge(&w[1]) else {
                    break;
                };
                let length = steps[parent].length
                    + if is_in_zone {
                        0.0
                    } else {
                        stride(checker, &w[0], &w[1])
                    };
                if length > max_length {
                    break;
                }
                // The padding may be less than a cell, so the robot goes deeper only if it must.
                let cost = steps[parent].cost
                    + fare.per_rate / (track.len() - 1) as f64
                    + 20.0 * deeper.max(0.0);
                steps.push(Step {
                    pose: w[1],
                    parent,
                    cost,
                    length,
                });
                parent = steps.len() - 1;
                if w[1] == track[track.len() - 1] || checker.fits(&w[1]) {
                    let to_go = beyond
                        .filter(|_| is_in_zone)
                        .map_or(0.0, |point| 1.5 * (point - w[1].at).norm());
                    open.push(Reverse(((cost + to_go).to_bits(), parent)));
                    break;
                }
            }
        }
    }
    let track_to = |&exit: &usize| {
        let back = std::iter::successors(Some(exit), |&index| {
            (index > 0).then(|| steps[index].parent)
        });
        let mut track: Vec<GridPose> = back.map(|index| steps[index].pose).collect();
        track.reverse();
        (steps[exit].cost, track)
    };
    if exits.is_empty() {
        Err(EscapeError::TooDeep)
    } else {
        Ok(exits.iter().map(track_to).collect())
    }
}

/// It draws the search out of a large zone.
fn nearest_beyond_zones(checker: &CollisionChecker, from: GridPoint) -> Option<GridPoint> {
    let (own, bounds) = (Cell::containing(from), checker.costmap.geometry().bounds());
    let mut margins = std::iter::successors(Some(32), |&margin| {
        (margin < bounds.x1.max(bounds.y1)).then_some(2 * margin)
    });
    margins.find_map(|margin| {
        let open = Rect::around(own, margin, bounds)
            .cells()
            .filter(|cell| checker.best_rate(cell.centre()).is_finite());
        open.min_by_key(|cell| cell.squared_distance(own))
            .map(Cell::centre)
    })
}
