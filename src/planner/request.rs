//! What a plan is asked for with.

use std::sync::atomic::AtomicBool;

use crate::grid::{Point, Pose};

/// Where to plan from and to.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub(crate) start: Pose,
    pub(crate) goal: Point,
    pub(crate) heading: Option<f64>,
    pub(crate) cancel: Option<&'a AtomicBool>,
}

impl<'a> Request<'a> {
    /// A request that may arrive with any heading.
    pub fn new(start: Pose, goal: Point) -> Self {
        Self { start, goal, heading: None, cancel: None }
    }

    /// Gives the last pose this yaw.
    #[must_use]
    pub fn heading(self, yaw: impl Into<Option<f64>>) -> Self {
        Self { heading: yaw.into().filter(|yaw| yaw.is_finite()), ..self }
    }

    /// Stops the search soon after `flag` is set.
    #[must_use]
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Self { cancel: Some(flag), ..self }
    }
}
