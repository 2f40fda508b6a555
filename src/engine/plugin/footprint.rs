//! Reads the robot's size from the footprint of Nav2's costmap.

use std::f64::consts::TAU;

use crate::grid::Point;
use crate::params::{ParamError, Params};

/// Nav2 turns a `robot_radius` into a regular polygon with this many corners.
const CIRCLE_CORNERS: u32 = 16;
/// A corner may be this far from its place in that polygon, because messages round it.
const CIRCLE_TOLERANCE_M: f64 = 1e-4;

/// The footprint that Nav2's costmap has now. A parameter or a topic may change it at any time.
#[derive(Clone, Debug, PartialEq)]
pub struct Nav2Footprint {
    /// The corners without padding, in metres.
    pub corners: Vec<Point>,
    /// The costmap's `footprint_padding`, in metres.
    pub padding: f64,
}

impl Nav2Footprint {
    /// Gives `params` the robot's size.
    pub(super) fn apply_to(&self, params: &mut Params) -> Result<(), ParamError> {
        // As a parameter, an empty footprint would select our default radius.
        if self.corners.is_empty() {
            return Err(ParamError::Unfit {
                name: "footprint",
                cause: "has no corners".into(),
            });
        }
        // Nav2 accepts a negative padding. Leaving it out only makes the robot larger.
        params.assign("footprint_padding", self.padding.max(0.0).into())?;
        if let Some(radius_m) = self.radius_if_circle() {
            return params.assign("robot_radius", radius_m.into());
        }
        let corners: Vec<[f64; 2]> = self.corners.iter().map(|at| [at.x, at.y]).collect();
        params.assign("footprint", format!("{corners:?}").as_str().into())
    }

    /// Nav2's `getUseRadius` cannot tell this, because it stays true after a polygon has replaced
    /// the circle.
    fn radius_if_circle(&self) -> Option<f64> {
        let radius_m = self.corners.first()?.x;
        let is_on_circle = |(index, corner): (u32, &Point)| {
            let (sin, cos) = (TAU * f64::from(index) / f64::from(CIRCLE_CORNERS)).sin_cos();
            corner.distance(Point::new(radius_m * cos, radius_m * sin)) <= CIRCLE_TOLERANCE_M
        };
        let is_circle = self.corners.len() == CIRCLE_CORNERS as usize
            && (0..).zip(&self.corners).all(is_on_circle);
        is_circle.then_some(radius_m)
    }
}
