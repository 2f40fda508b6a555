//! The start and the goal that a plan is asked for.

use std::sync::atomic::AtomicBool;

use crate::grid::{Point, Pose};
use crate::params::NavigationSettings;

/// A place to go to. A goal made from a `Point` allows any heading on arrival, and a goal made from
/// a `Pose` asks for the heading of that pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub(crate) point: Point,
    pub(crate) heading: Option<f64>,
}

impl From<Point> for Goal {
    fn from(point: Point) -> Self {
        Self {
            point,
            heading: None,
        }
    }
}

impl From<Pose> for Goal {
    fn from(pose: Pose) -> Self {
        Self {
            point: pose.position(),
            heading: Some(pose.yaw).filter(|yaw| yaw.is_finite()),
        }
    }
}

impl Goal {
    /// The goal as a pose, so that it can serve as a start. With no heading, the yaw is 0.
    pub(crate) fn pose(self) -> Pose {
        Pose::new(self.point.x, self.point.y, self.heading.unwrap_or(0.0))
    }
}

/// Where to plan from and to.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub(crate) start: Pose,
    pub(crate) goal: Point,
    pub(crate) heading: Option<f64>,
    pub(crate) cancel: Option<&'a AtomicBool>,
    /// The tolerances within which the robot must arrive, if the caller has any. A start outside
    /// them never counts as being at the goal, even in the goal's cell.
    pub(crate) arrival: Option<&'a NavigationSettings>,
}

impl<'a> Request<'a> {
    /// A request that may arrive with any heading.
    pub fn new(start: Pose, goal: Point) -> Self {
        Self {
            start,
            goal,
            heading: None,
            cancel: None,
            arrival: None,
        }
    }

    /// Asks for the path to end with this yaw, in radians.
    #[must_use]
    pub fn heading(self, yaw: impl Into<Option<f64>>) -> Self {
        Self {
            heading: yaw.into().filter(|yaw| yaw.is_finite()),
            ..self
        }
    }

    pub(crate) fn goal(&self) -> Goal {
        Goal {
            point: self.goal,
            heading: self.heading,
        }
    }

    /// Stops the search soon after `flag` is set.
    #[must_use]
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Self {
            cancel: Some(flag),
            ..self
        }
    }
}
