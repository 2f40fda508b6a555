//! Warnings about combinations of parameters that are allowed but are probably mistakes.

use crate::params::field::{Heuristic, MotionModel};
use crate::params::margins::Margin;
use crate::params::params::Params;
use crate::params::value::Value;

/// Copies of the config/planner.yaml of version 0.1.0 give this `minimum_turning_radius` to every
/// robot. Any other value suggests that the robot steers like a car.
const OLD_DEFAULT_RADIUS_M: f64 = 0.4;
/// A value that suits the default robot is named if it leaves this robot less than this fraction of
/// the default robot's margin.
const MIN_MARGIN_FRACTION: f64 = 1.0 / 3.0;

impl Params {
    /// All the warnings that apply.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let planner = self.planner();
        let mut warnings = Vec::new();
        if planner.search.heuristic == Heuristic::Manhattan && planner.travel.connectivity == 8 {
            warnings.push(
                "the manhattan heuristic overestimates with 8 neighbours, so paths may not be \
                 optimal; use euclidean or octile, or set connectivity to 4"
                    .into(),
            );
        }
        if planner.steering.motion_model == MotionModel::Round
            && ![0.0, OLD_DEFAULT_RADIUS_M].contains(&planner.steering.minimum_turning_radius)
        {
            warnings.push(
                "minimum_turning_radius has no effect on a round robot; set motion_model to \
                 ackermann"
                    .into(),
            );
        }
        let margins = self.robot_shape().margins();
        warnings.extend(
            margins
                .iter()
                .filter_map(|margin| self.margin_warning(margin)),
        );
        warnings
    }

    /// Names a line that gives a large robot the default robot's value. Such a line has usually
    /// been copied from another file. Any other value is taken to be deliberate.
    fn margin_warning(&self, margin: &Margin) -> Option<String> {
        let name = margin.name;
        let value_m = margin.base_default_m;
        let default_margin_m = value_m - margin.default_robot_extent_m;
        let margin_m = value_m - margin.robot_extent_m;
        if self.get(name) != Some(Value::Float(value_m))
            || margin_m >= MIN_MARGIN_FRACTION * default_margin_m
        {
            return None;
        }
        Some(format!(
            "{name} leaves a robot of this size little or no margin; delete the line \
             \"{name}: {value_m:?}\" to get {} m",
            margin.default_m()
        ))
    }
}
