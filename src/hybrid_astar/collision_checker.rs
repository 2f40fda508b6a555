//! Where the outline fits, and what it costs to be there.
//!
//! A stretch of track sweeps no more than the hull of its two ends, grown by how far it bulges
//! between them. If that touches no solid cell, the stretch is clear. If it does, each half is
//! tried, until a pose overlaps or the hull is the sweep itself.

use std::cell::RefCell;

use nalgebra::Vector2;

use super::convex_footprint::{Outline, Part};
use super::distance_field::Field;
use super::grid_pose::GridPose;
use crate::costmap::Costmap;
use crate::costmap::cost::{CostModel, LineCost};
use crate::grid::{Cell, GridPoint};
use crate::params::TravelSettings;

/// The steps that are checked as one.
const STRETCH: usize = 8;
/// A turn that moves the outline less than this is not split further.
const FINEST: f64 = 0.01;
/// Planned tracks keep this far off, so that rounding never makes them touch.
const SKIN: f64 = 1e-6;
/// A corner nearer than this many metres to an obstacle adds cost.
const COMFORT: f64 = 0.2;

pub(crate) struct CollisionChecker<'a> {
    pub(super) costmap: &'a Costmap,
    pub(super) outline: Outline,
    pub(super) field: Field<'a>,
    line_costs: LineCost<'a>,
    comfort: f64,
    nearness_weight: f64,
    /// The margin at which the finest step is judged.
    verdict_margin: f64,
    sides: RefCell<Vec<Side>>,
}

/// In row `y`, the cells that reach over an edge of the hull end at the column `offset + slope * y`.
struct Side {
    is_right: bool,
    offset: f64,
    slope: f64,
}

impl<'a> CollisionChecker<'a> {
    /// For planning: what is too close to call is blocked.
    pub fn new(costmap: &'a Costmap, travel: &TravelSettings) -> Self {
        let resolution = costmap.geometry().resolution();
        let (outline, comfort) = (
            Outline::new(costmap.robot_shape(), resolution),
            COMFORT / resolution,
        );
        Self {
            costmap,
            field: Field::new(
                costmap,
                travel.allow_unknown,
                outline.outer + 2.0 + comfort.max(4.0),
            ),
            line_costs: LineCost::new(costmap, CostModel::new(travel)),
            outline,
            comfort,
            nearness_weight: travel.cost_travel_multiplier,
            verdict_margin: SKIN,
            sides: RefCell::default(),
        }
    }

    /// For checking: what is too close to call is clear, so that a planned track always is.
    pub(super) fn lenient(self) -> Self {
        Self {
            verdict_margin: -2.0 * FINEST,
            ..self
        }
    }

    /// The radius of the widest circle in the outline, in metres.
    pub fn inscribed_radius(&self) -> f64 {
        self.outline.inner * self.costmap.geometry().resolution()
    }

    pub fn fits(&self, pose: &GridPose) -> bool {
        let checker = self.room_at(pose);
        checker > self.outline.outer + 1.5
            || self.may_hold_heart(checker) && !self.touches([pose; 3], self.verdict_margin)
    }

    /// At each pose, and between them.
    pub fn is_clear(&self, track: &[GridPose]) -> bool {
        (0..track.len().max(2) - 1)
            .step_by(STRETCH)
            .all(|first| self.is_stretch_clear(&track[first..track.len().min(first + STRETCH + 1)]))
    }

    /// Whether the one-way zones allow the origin's track, which runs back in time if that is negative.
    pub(super) fn obeys_one_way(&self, track: &[GridPose], time: f64) -> bool {
        self.costmap.one_way().is_none_or(|one_way| {
            let is_allowed = |w: &[GridPose]| {
                if time > 0.0 {
                    one_way.allows(w[0].at, w[1].at)
                } else {
                    one_way.allows(w[1].at, w[0].at)
                }
            };
            track
                .iter()
                .all(|pose| self.costmap.geometry().covers(pose.at))
                && track.windows(2).all(is_allowed)
        })
    }

    /// From a cell's centre to that of the nearest cell that the outline may not touch.
    pub fn clearance(&self, cell: Cell) -> f64 {
        self.field.distance(cell.centre())
    }

    /// The cost of a unit of length at a pose. It is infinite only where the outline cannot fit.
    #[inline]
    pub(super) fn rate(&self, pose: &GridPose) -> f64 {
        let (checker, outline) = (self.room_at(pose), &self.outline);
        if !(self.may_hold_heart(checker) && self.costmap.geometry().covers(pose.at)) {
            return f64::INFINITY;
        } else if checker > outline.outer + self.comfort + 1.0 {
            return self.price(pose.at);
        }
        let gaps = outline
            .extremes
            .map(|corner| self.field.distance(pose.place(corner)));
        let gap = gaps
            .into_iter()
            .fold(checker - outline.inner, |a, b| if a < b { a } else { b });
        self.price(pose.at) + self.nearness(gap)
    }

    /// The same for the heart at a point, turned its best way.
    pub(super) fn best_rate(&self, heart: GridPoint) -> f64 {
        let checker = self.field.distance(heart);
        if self.may_hold_heart(checker) {
            self.price(heart) + self.nearness(checker - self.outline.inner)
        } else {
            f64::INFINITY
        }
    }

    /// Whether the robot can turn round and move a little, and touch nothing.
    pub(super) fn is_roomy(&self, pose: &GridPose) -> bool {
        self.room_at(pose) > self.outline.outer + 4.0
    }

    pub fn incentre_at(&self, pose: &GridPose) -> GridPoint {
        pose.place(self.outline.heart)
    }

    fn room_at(&self, pose: &GridPose) -> f64 {
        self.field.distance(self.incentre_at(pose))
    }

    /// The heart is up to 0.71 from its cell's centre, and a solid square reaches at least 0.5 from its own.
    fn may_hold_heart(&self, checker: f64) -> bool {
        checker > 0.0
            && (checker > self.outline.inner - 0.21 + self.verdict_margin
                || checker >= self.field.range as f64)
    }

    fn price(&self, point: GridPoint) -> f64 {
        self.line_costs
            .finite_price(Cell::new(point.x as i32, point.y as i32))
    }

    fn nearness(&self, gap: f64) -> f64 {
        self.nearness_weight * (1.0 - (gap - 0.5) / self.comfort).clamp(0.0, 1.0).powi(2)
    }

    fn is_stretch_clear(&self, stretch: &[GridPose]) -> bool {
        let (first, last) = (&stretch[0], &stretch[stretch.len() - 1]);
        let (turn, bulge) = self.turn_and_bulge(stretch);
        let hearts = [first, last].map(|pose| self.incentre_at(pose));
        // Each end of a distance is up to 0.71 from the centre of its cell.
        let needed = self.outline.outer + (hearts[1] - hearts[0]).norm() / 2.0 + bulge + 1.5;
        if self
            .field
            .distance(nalgebra::center(&hearts[0], &hearts[1]))
            > needed
        {
            return true;
        }
        let is_step = stretch.len() <= 2;
        let middle = if is_step {
            first.halfway_to(last)
        } else {
            stretch[stretch.len() / 2]
        };
        if is_step && turn.abs() * self.outline.reach < FINEST {
            !self.touches([first, &middle, last], bulge + self.verdict_margin)
        } else if !self.touches([first, &middle, last], bulge + SKIN) {
            true
        } else if !(self.fits(last) && self.fits(&middle)) {
            false
        } else if is_step {
            self.is_stretch_clear(&[*first, middle]) && self.is_stretch_clear(&[middle, *last])
        } else {
            let half = stretch.len() / 2;
            self.is_stretch_clear(&stretch[..=half]) && self.is_stretch_clear(&stretch[half..])
        }
    }

    /// How far the stretch turns, and how far any point of the outline strays from its own chord.
    fn turn_and_bulge(&self, stretch: &[GridPose]) -> (f64, f64) {
        let turn: f64 = stretch.windows(2).map(|w| w[0].turn_to(&w[1])).sum();
        let (first, steps) = (stretch[0].at, (stretch.len() - 1) as f64);
        let (stride, swing) = (
            (stretch[stretch.len() - 1].at - first) / steps,
            turn / steps,
        );
        let (mut off, mut yaw_off, mut farthest) = (Vector2::zeros(), 0.0, [0.0f64; 2]);
        for w in stretch.windows(2) {
            (off, yaw_off) = (
                off + (w[1].at - w[0].at) - stride,
                yaw_off + w[0].turn_to(&w[1]) - swing,
            );
            farthest = [
                farthest[0].max(off.norm_squared()),
                farthest[1].max(yaw_off.abs()),
            ];
        }
        (
            turn,
            farthest[0].sqrt() + self.outline.reach * (farthest[1] + turn * turn / 8.0),
        )
    }

    /// Whether a solid cell is within `margin` of the hull of the outline at two poses. The hull's
    /// sides are taken to face as the outline's do at the pose between.
    fn touches(&self, poses: [&GridPose; 3], margin: f64) -> bool {
        self.outline
            .parts
            .iter()
            .any(|part| self.part_touches(part, poses, margin))
    }

    fn part_touches(&self, part: &Part, [from, middle, to]: [&GridPose; 3], margin: f64) -> bool {
        let extent = |way: Vector2<f64>| {
            let [a, b] =
                [from, to].map(|pose| pose.at.coords.dot(&way) + part.extent(pose.unrotate(way)));
            a.max(b) + margin
        };
        let (x, y, geometry) = (Vector2::x(), Vector2::y(), self.costmap.geometry());
        let (low, high) = (
            GridPoint::new(-extent(-x), -extent(-y)),
            GridPoint::new(extent(x), extent(y)),
        );
        if !(geometry.covers(low) && geometry.covers(high)) {
            return true;
        }
        let columns = [low.x as usize, high.x as usize];
        let mut rows = (low.y as usize..=high.y as usize)
            .filter(|&y| self.field.any_solid(y, columns))
            .peekable();
        if rows.peek().is_none() {
            return false;
        }

        let across = (to.at - from.at)
            .try_normalize(0.0)
            .map(|way| Vector2::new(way.y, -way.x));
        let normals = part.normals.iter().map(|&normal| middle.rotate(normal));
        let normals = normals.chain(across.into_iter().flat_map(|normal| [normal, -normal]));
        let mut sides = self.sides.borrow_mut();
        sides.clear();
        sides.extend(
            normals
                .filter(|normal| normal.x.abs() > 1e-9)
                .map(|normal| {
                    let nearest_corner = normal.x.min(0.0) + normal.y.min(0.0);
                    let (offset, slope) = (
                        (extent(normal) - nearest_corner) / normal.x,
                        -normal.y / normal.x,
                    );
                    Side {
                        is_right: normal.x > 0.0,
                        offset,
                        slope,
                    }
                }),
        );
        rows.any(|y| {
            let [mut first, mut last] = columns.map(|x| x as f64);
            for side in sides.iter() {
                let x = side.offset + side.slope * y as f64;
                if side.is_right {
                    last = last.min(x)
                } else {
                    first = first.max(x)
                }
            }
            first <= last
                && self
                    .field
                    .any_solid(y, [first.ceil() as usize, last as usize])
        })
    }
}
