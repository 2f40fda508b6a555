//! Warnings about combinations of parameters that are allowed but are probably mistakes.

use crate::params::field::{Heuristic, MotionModel};
use crate::params::params::Params;
use crate::params::table::SteeringSettings;

impl Params {
    /// The first warning that applies.
    pub(crate) fn warning(&self) -> Option<&'static str> {
        let planner = self.planner();
        if planner.search.heuristic == Heuristic::Manhattan && planner.travel.connectivity == 8 {
            return Some(
                "the manhattan heuristic overestimates with 8 neighbours, so paths may not be \
                 optimal; use euclidean or octile, or set connectivity to 4",
            );
        }
        if planner.steering.motion_model == MotionModel::Round {
            return self.round_robot_warning();
        }
        None
    }

    fn round_robot_warning(&self) -> Option<&'static str> {
        let default_radius_m = SteeringSettings::default().minimum_turning_radius;
        if self.planner().steering.minimum_turning_radius > default_radius_m {
            Some(
                "minimum_turning_radius has no effect on a round robot; set motion_model to \
                 ackermann",
            )
        } else {
            None
        }
    }
}
