//! Fits lines to the ground, as it is seen from the side in one sector around the sensor.

use super::polar_grid::LowPoint;

/// A segment has at least this many points, and is at least this long.
pub(super) const MIN_SEGMENT_POINTS: usize = 3;
const MIN_SEGMENT_LENGTH_M: f32 = 0.25;
/// No point of a segment is farther than this from its line.
const MAX_RESIDUAL_M: f32 = 0.012;

/// The height of a surface as a function of the horizontal range from the sensor.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line {
    /// The height under the sensor.
    pub intercept_m: f32,
    pub slope: f32,
}

impl Line {
    /// The least-squares line. It is level if all the points have the same range.
    pub fn through(points: &[LowPoint]) -> Self {
        let count = points.len() as f32;
        let mean_range_m = points.iter().map(|point| point.range_m).sum::<f32>() / count;
        let mean_height_m = points.iter().map(|point| point.height_m).sum::<f32>() / count;
        let mut covariance = 0.0;
        let mut variance = 0.0;
        for point in points {
            let from_mean_m = point.range_m - mean_range_m;
            covariance += from_mean_m * (point.height_m - mean_height_m);
            variance += from_mean_m * from_mean_m;
        }
        let slope = covariance / variance.max(1e-9);
        Self {
            intercept_m: mean_height_m - slope * mean_range_m,
            slope,
        }
    }

    pub fn height_at(self, range_m: f32) -> f32 {
        self.intercept_m + self.slope * range_m
    }

    /// How far a point lies above the line. It is negative for a point below.
    pub fn residual_m(self, point: &LowPoint) -> f32 {
        point.height_m - self.height_at(point.range_m)
    }
}

/// Consecutive points that lie on one line.
pub(super) struct Segment<'a> {
    pub points: &'a [LowPoint],
    pub line: Line,
}

impl<'a> Segment<'a> {
    /// The shortest segment that starts with the first point. `None` if the points there are too
    /// few, or do not lie on a line.
    pub fn shortest(points: &'a [LowPoint]) -> Option<Self> {
        let end_m = points.first()?.range_m + MIN_SEGMENT_LENGTH_M;
        let last = points.iter().position(|point| point.range_m >= end_m)?;
        Self::fit(points.get(..MIN_SEGMENT_POINTS.max(last + 1))?)
    }

    /// Like `shortest`, but it goes on for as long as the points stay on one line.
    pub fn longest(points: &'a [LowPoint]) -> Option<Self> {
        let shortest = Self::shortest(points)?;
        let longer = (shortest.points.len() + 1..=points.len())
            .map_while(|count| Self::fit(&points[..count]))
            .last();
        Some(longer.unwrap_or(shortest))
    }

    fn fit(points: &'a [LowPoint]) -> Option<Self> {
        let line = Line::through(points);
        let is_on_line = |point| line.residual_m(point).abs() <= MAX_RESIDUAL_M;
        points
            .iter()
            .all(is_on_line)
            .then_some(Self { points, line })
    }
}
