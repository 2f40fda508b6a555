//! Checks that the robot's footprint and turning radius suit its `motion_model`.

use crate::grid::polygon_error;
use crate::params::error::ParamError;
use crate::params::field::MotionModel;
use crate::params::footprint::{Footprint, MAX_CHECKED_CORNERS};
use crate::params::params::Params;
use crate::params::table::{PlannerConfig, RobotShape, SteeringSettings};

/// Under `round`, a footprint may have this many corners. If it has more than
/// `MAX_CHECKED_CORNERS`, a simpler polygon around it is kept clear.
const MAX_CORNERS_IF_ROUND: usize = 1000;
const MIN_TURNING_RADIUS_M: f64 = 1e-3;

impl Params {
    /// The settings for one of Nav2's planner ids. `None`, or an id that is not known, gives the
    /// node's own settings.
    pub(crate) fn planner_config(&self, planner_id: Option<&str>) -> &PlannerConfig {
        planner_id
            .and_then(|id| self.layer_config().config(id))
            .unwrap_or(self.planner())
    }
}

impl SteeringSettings {
    /// Whether a path may move the robot backwards. An omnidirectional robot always can.
    pub(crate) fn can_move_backwards(&self) -> bool {
        self.allow_reverse || self.motion_model == MotionModel::Omni
    }

    /// The radius in metres of the robot's tightest turn. `None` if it can turn on the spot.
    pub(crate) fn tightest_turn_m(&self) -> Option<f64> {
        (self.motion_model == MotionModel::Ackermann).then_some(self.minimum_turning_radius)
    }

    /// Returns an error if the motion model cannot plan for this robot.
    pub fn check(&self, robot_shape: &RobotShape) -> Result<(), ParamError> {
        let model = self.motion_model;
        let (max_corners, needs_turning_radius) = match model {
            MotionModel::Round => (MAX_CORNERS_IF_ROUND, false),
            MotionModel::Differential | MotionModel::Omni => (MAX_CHECKED_CORNERS, false),
            MotionModel::Ackermann => (MAX_CHECKED_CORNERS, true),
        };
        if let Some(cause) = footprint_error(&robot_shape.footprint, max_corners, model) {
            return Err(ParamError::Unfit {
                name: "footprint",
                cause,
            });
        }
        let radius_m = self.minimum_turning_radius;
        if needs_turning_radius && radius_m < MIN_TURNING_RADIUS_M {
            return Err(ParamError::Unfit {
                name: "minimum_turning_radius",
                cause: format!(
                    "must be positive ({MIN_TURNING_RADIUS_M} or more) for motion_model {model}, \
                     but is {radius_m}; set it to the radius of the robot's tightest turn, in metres"
                ),
            });
        }
        Ok(())
    }
}

/// What is wrong with a footprint, if anything. An empty one is fine: it stands for `robot_radius`.
fn footprint_error(
    footprint: &Footprint,
    max_corners: usize,
    model: MotionModel,
) -> Option<String> {
    match footprint.corners.len() {
        0 => None,
        count if count > max_corners => Some(format!(
            "has {count} corners, and so more than {max_corners}, which is the limit for \
             motion_model {model}; give a simpler polygon that contains the robot"
        )),
        _ => polygon_error(&footprint.corners)
            .map(|cause| format!("{cause}; list the corners in order around the robot")),
    }
}
