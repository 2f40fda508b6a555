//! One start and goal of a query file.

use crate::grid::{Point, Pose};
use crate::planner::Request;

/// One row of a query file.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// Where from.
    pub start: Point,
    /// Where to.
    pub goal: Point,
    /// The heading at the start, in radians.
    pub start_yaw: Option<f64>,
    /// The heading at the goal. With none, any will do.
    pub goal_yaw: Option<f64>,
    pub(crate) optimum: Option<Optimum>,
    pub(crate) line: usize,
}

impl Query {
    /// With no heading at the start, the robot faces along x.
    pub fn request(&self) -> Request<'static> {
        Request::new(
            Pose::new(self.start.x, self.start.y, self.start_yaw.unwrap_or(0.0)),
            self.goal,
        )
        .heading(self.goal_yaw)
    }
}

/// A known optimal cost, as exact as it was printed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Optimum {
    pub cost: f64,
    last_digit: f64,
}

impl Optimum {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let decimals = digits
            .split_once('.')
            .map_or(0, |(_, decimals)| decimals.len());
        let last_digit = 10f64.powf(exponent.parse::<f64>().ok()? - decimals as f64);
        Some(Self {
            cost: finite(text)?,
            last_digit,
        })
    }

    pub fn matches(self, cost: f64) -> bool {
        (cost - self.cost).abs() <= 1e-4 * self.cost + self.last_digit / 2.0
    }
}

pub(super) fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
