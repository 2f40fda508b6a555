//! The ways in which a robot steers, and the outlines that those can be planned for.

use super::error::ParamError;
use super::footprint::Footprint;
use super::table::{PlannerConfig, RobotShape, SteeringSettings};
use super::value::{HeadingMode, MotionModel};
use crate::grid::polygon_error;

/// Each check of a pose looks at every corner.
const MAX_CORNERS: usize = 64;

impl PlannerConfig {
    /// Whether a goal's heading is planned for, and must be reached.
    pub fn uses_goal_heading(&self) -> bool {
        self.steering.has_shape()
            && self.steering.goal_heading_mode != HeadingMode::AllDirection
            && !self.path.use_final_approach_orientation
    }
}

impl SteeringSettings {
    /// Whether the whole outline is planned for.
    pub fn has_shape(&self) -> bool {
        self.motion_model != MotionModel::Round
    }

    /// A round robot takes any footprint, as it always has.
    pub fn check(&self, RobotShape { footprint, .. }: &RobotShape) -> Result<(), ParamError> {
        let model = self.motion_model;
        let (name, cause) = match fault_of(footprint) {
            _ if !self.has_shape() => return Ok(()),
            Some(cause) => ("footprint", cause),
            None if model == MotionModel::Ackermann && self.minimum_turning_radius < 1e-3 => (
                "minimum_turning_radius",
                format!(
                    "is {}, which is not positive (0.001 or more)",
                    self.minimum_turning_radius
                ),
            ),
            None => return Ok(()),
        };
        Err(ParamError::Unfit {
            name,
            cause: format!("{cause}; motion_model {model} cannot plan for that"),
        })
    }
}

fn fault_of(footprint: &Footprint) -> Option<String> {
    let count = footprint.corners.len();
    if count > MAX_CORNERS {
        return Some(format!(
            "has {count} corners, and so more than {MAX_CORNERS}"
        ));
    }
    (count > 0).then(|| polygon_error(&footprint.corners))?
}
