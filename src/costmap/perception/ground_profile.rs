//! Follows the ground outwards through one sector, by line fitting.
//!
//! The method is that of Himmelsbach et al., "Fast segmentation of 3D point clouds for ground
//! vehicles" (2010). It starts from the floor under the robot, and has one more rule: after a gap,
//! a higher surface is ground only if its line meets the ground before the gap. The line of a ramp
//! does that, and the line of a pallet's top does not.

use nalgebra::Vector2;

use super::line::{Line, Segment};
use super::polar_grid::LowPoint;

/// A ramp of 1:10, seen by a sensor that is mounted 2° off its transform, has this slope.
const MAX_SLOPE: f32 = 0.14;
/// Two heights that differ by no more than this are on the same surface.
const SAME_SURFACE_M: f32 = 0.03;
/// The robot's tilt may change by this slope from one cloud to the next, which shifts far points
/// more than near ones. That allowance stops growing at this range, to stay below a low obstacle.
const MAX_TILT_BETWEEN_CLOUDS: f32 = 0.012;
const MAX_TILTED_RANGE_M: f32 = 2.5;
/// The ground may rise by this much from one point to the next. With a larger limit, it could climb
/// a low obstacle in two steps: onto its face, and then onto its top.
const MAX_STEP_M: f32 = 0.04;
/// A ramp must be seen to climb this far, which noise alone does not explain.
const MIN_CLIMB_M: f32 = 0.018;
/// Points that are no farther apart than this are next to each other.
const NEIGHBOUR_DISTANCE_M: f32 = 0.5;
/// Points of two clouds whose ranges differ by no more than this are at the same place.
const SAME_PLACE_M: f32 = 0.25;
/// The slope of the ground is fitted to this much of it, and is continued this far past its end.
const SLOPE_LENGTH_M: f32 = 0.6;

/// The ground in one sector. Heights are measured from the plane of the floor under the robot.
#[derive(Clone)]
pub(super) struct GroundProfile {
    /// The points that are on the ground, in order of range. The first is under the robot.
    points: Vec<LowPoint>,
    /// The index of the first point after the last sudden change of slope or height.
    last_bend: usize,
    /// The line that the ground follows at its far end.
    line: Line,
    /// The points on top of obstacles whose face has been seen, in this cloud or an earlier one.
    obstacle_tops: Vec<LowPoint>,
}

/// What other sectors and earlier clouds have shown about a point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prior {
    Ground,
    ObstacleTop,
    Unknown,
}

impl Default for GroundProfile {
    /// The floor under the robot, with nothing seen beyond it.
    fn default() -> Self {
        Self {
            points: vec![LowPoint::default()],
            last_bend: 0,
            line: Line::default(),
            obstacle_tops: Vec::new(),
        }
    }
}

impl GroundProfile {
    /// Finds the ground among the low points of a sector. `robot` is the horizontal offset from the
    /// sensor to the robot's origin.
    pub fn follow(
        sector: &[LowPoint],
        robot: Vector2<f32>,
        prior: impl Fn(&LowPoint) -> Prior,
    ) -> Self {
        let is_known_ground = |point: &LowPoint| prior(point) == Prior::Ground;
        let mut profile = Self::default();
        // A sensor at the robot's front can be over a ramp while the wheels are still on the floor.
        if let Some(point) = sector.last() {
            profile.points[0].range_m = (robot.dot(&point.offset) / point.range_m).min(0.0);
        }
        let mut is_behind_obstacle = false;
        let mut index = 0;
        while let Some(point) = sector.get(index) {
            let is_after_gap = point.range_m - profile.end().range_m > NEIGHBOUR_DISTANCE_M;
            let is_lower = point.height_m < profile.height_at(point.range_m);
            if is_after_gap && prior(point) == Prior::ObstacleTop {
                // The obstacle's face may have gone below the view, and its top alone can look
                // like the ground.
                profile.obstacle_tops.push(*point);
                is_behind_obstacle = true;
                index += 1;
            } else if profile.continues_with(point, is_behind_obstacle)
                || (is_lower && is_known_ground(point))
            {
                profile.push(*point);
                is_behind_obstacle = false;
                index += 1;
            } else if let Some(segment) = Segment::shortest(&sector[index..])
                && profile.can_reach(&segment, sector, index, is_known_ground)
            {
                profile.push_segment(&segment);
                is_behind_obstacle = false;
                index += segment.points.len();
            } else if is_lower {
                // This is a reflection or a hole.
                index += 1;
            } else {
                profile.note_obstacle(point, sector[..index].last());
                if !is_behind_obstacle {
                    profile.remove_foot_of(point);
                }
                is_behind_obstacle = true;
                index += 1;
            }
        }
        profile
    }

    /// Records a point above the ground as the top of an obstacle, if it is a step up from the
    /// point before it, or continues such a top.
    fn note_obstacle(&mut self, point: &LowPoint, previous: Option<&LowPoint>) {
        let Some(previous) = previous else { return };
        let rise_m = point.height_m - previous.height_m;
        let is_step = rise_m > MAX_SLOPE * (point.range_m - previous.range_m) + SAME_SURFACE_M;
        let continues_top = rise_m.abs() <= SAME_SURFACE_M
            && self.has_obstacle_top(previous.range_m, previous.height_m);
        if is_step || continues_top {
            self.obstacle_tops.push(*point);
        }
    }

    /// Whether the top of an obstacle is at about this range and height.
    pub fn has_obstacle_top(&self, range_m: f32, height_m: f32) -> bool {
        self.obstacle_tops.iter().any(|top| {
            (top.range_m - range_m).abs() <= SAME_PLACE_M
                && (top.height_m - height_m).abs() <= SAME_SURFACE_M
        })
    }

    fn end(&self) -> LowPoint {
        self.points.last().copied().unwrap_or_default()
    }

    /// Whether one point, taken alone, continues the ground.
    fn continues_with(&self, point: &LowPoint, is_behind_obstacle: bool) -> bool {
        let end = self.end();
        let gap_m = point.range_m - end.range_m;
        let is_gentle_step = !is_behind_obstacle
            && (point.height_m - end.height_m).abs() <= (MAX_SLOPE * gap_m).min(MAX_STEP_M);
        is_gentle_step || (point.height_m - self.height_at(point.range_m)).abs() <= SAME_SURFACE_M
    }

    /// Whether a segment continues the ground, after a gap or a change of slope. `index` is that of
    /// its first point in the sector.
    fn can_reach(
        &self,
        segment: &Segment,
        sector: &[LowPoint],
        index: usize,
        is_known_ground: impl Fn(&LowPoint) -> bool,
    ) -> bool {
        let end = self.end();
        // The surface may begin before the segment does. It must be reachable from its beginning,
        // because noise can give a far part of a large pallet the slope of a ramp.
        let first = self.start_of_surface(&segment.points[0], &sector[..index]);
        let rise_m = first.height_m - end.height_m;
        let max_rise_m = MAX_SLOPE * (first.range_m - end.range_m) + SAME_SURFACE_M;
        if segment.line.slope.abs() > MAX_SLOPE || rise_m.abs() > max_rise_m {
            return false;
        }
        if rise_m <= 0.0 || (is_known_ground(first) && segment.points.iter().all(is_known_ground)) {
            return true;
        }
        segment.line.residual_m(first) <= SAME_SURFACE_M
            && self.is_met_by(segment.line, first.range_m)
            && (rise_m <= MAX_STEP_M || self.is_ramp(&sector[index..], first.range_m))
    }

    /// Whether the surface that begins with these points climbs, along a line that meets the ground
    /// before this range. The first point is left out, because it may be on the face of a pallet.
    fn is_ramp(&self, points: &[LowPoint], range_m: f32) -> bool {
        let Some(segment) = Segment::longest(points) else {
            return false;
        };
        let [_, second, .., last] = segment.points else {
            return false;
        };
        let line = Line::through(&segment.points[1..]);
        let climb_m = line.slope * (last.range_m - second.range_m);
        climb_m >= MIN_CLIMB_M && self.is_met_by(line, range_m)
    }

    /// Whether a line meets the ground between the ground's end and this range.
    fn is_met_by(&self, line: Line, range_m: f32) -> bool {
        line.residual_m(&self.end()).abs() <= SAME_SURFACE_M
            || self.bend_to(line, range_m).is_some()
    }

    /// Where a line crosses that of the ground, if that is between the ground's end and this range.
    fn bend_to(&self, line: Line, max_range_m: f32) -> Option<LowPoint> {
        let range_m = (line.intercept_m - self.line.intercept_m) / (self.line.slope - line.slope);
        let is_in_gap = self.end().range_m < range_m && range_m < max_range_m;
        is_in_gap.then(|| LowPoint {
            range_m,
            height_m: self.line.height_at(range_m),
            ..LowPoint::default()
        })
    }

    /// The nearest point beyond the ground's end that is on one surface with `point`.
    fn start_of_surface<'a>(&self, point: &'a LowPoint, nearer: &'a [LowPoint]) -> &'a LowPoint {
        let mut start = point;
        for previous in nearer.iter().rev() {
            let is_same_surface = (start.height_m - previous.height_m).abs() <= SAME_SURFACE_M;
            if !is_same_surface || previous.range_m <= self.end().range_m {
                break;
            }
            start = previous;
        }
        start
    }

    fn push(&mut self, point: LowPoint) {
        self.points.push(point);
        self.fit_line();
    }

    fn push_segment(&mut self, segment: &Segment) {
        self.points
            .extend(self.bend_to(segment.line, segment.points[0].range_m));
        self.last_bend = self.points.len();
        self.points.extend(segment.points);
        self.line = segment.line;
    }

    /// The last point before an obstacle may be a hit low on its face, which would lift the ground.
    fn remove_foot_of(&mut self, obstacle: &LowPoint) {
        let is_next_to_obstacle = obstacle.range_m - self.end().range_m <= NEIGHBOUR_DISTANCE_M;
        if is_next_to_obstacle && self.points.len() > self.last_bend + 1 {
            self.points.pop();
            self.fit_line();
        }
    }

    fn fit_line(&mut self) {
        let end = self.end();
        let since_bend = &self.points[self.last_bend..];
        let first = since_bend
            .iter()
            .rposition(|point| end.range_m - point.range_m >= SLOPE_LENGTH_M)
            .unwrap_or(0);
        self.line = Line::through(&since_bend[first..]);
        if self.line.slope.abs() > MAX_SLOPE {
            let slope = MAX_SLOPE.copysign(self.line.slope);
            let intercept_m = end.height_m - slope * end.range_m;
            self.line = Line { intercept_m, slope };
        }
    }

    /// The height of the ground. Gaps are interpolated, and far beyond its end the ground is level.
    pub fn height_at(&self, range_m: f32) -> f32 {
        let next = self
            .points
            .partition_point(|point| point.range_m <= range_m);
        let Some(after) = self.points.get(next) else {
            let end_of_slope_m = self.end().range_m + SLOPE_LENGTH_M;
            return self.line.height_at(range_m.min(end_of_slope_m));
        };
        let before = self.points[next - 1];
        let fraction = (range_m - before.range_m) / (after.range_m - before.range_m);
        before.height_m + fraction * (after.height_m - before.height_m)
    }

    /// Whether this height at this range is on ground that the sensor has seen.
    pub fn contains(&self, range_m: f32, height_m: f32) -> bool {
        let tolerance_m =
            SAME_SURFACE_M + MAX_TILT_BETWEEN_CLOUDS * range_m.min(MAX_TILTED_RANGE_M);
        self.seen_height_at(range_m)
            .is_some_and(|ground_m| (height_m - ground_m).abs() <= tolerance_m)
    }

    /// Like `height_at`, but `None` if the sensor has seen no ground near that range.
    pub fn seen_height_at(&self, range_m: f32) -> Option<f32> {
        let seen_points = &self.points[1..];
        let too_near =
            seen_points.partition_point(|point| point.range_m < range_m - NEIGHBOUR_DISTANCE_M);
        let is_seen = seen_points.get(too_near)?.range_m <= range_m + NEIGHBOUR_DISTANCE_M;
        is_seen.then(|| self.height_at(range_m))
    }
}
