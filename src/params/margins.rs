//! The defaults that grow with the robot, so that a large robot has the margins of the default one.
//!
//! They never shrink for a robot that is smaller than the default.

use std::collections::BTreeSet;

use super::table::{CostSettings, Groups, ParamSpec, RobotShape, SensorSettings};

/// The parameters whose defaults depend on the robot's size.
pub(crate) const GROWING_PARAMETERS: [&str; 3] = [
    "inflation_radius",
    "obstacle_max_range",
    "raytrace_max_range",
];
/// With this limit, each default stays within the range that its parameter allows.
const MAX_GROWTH_M: f64 = 19.0;

impl Groups {
    /// Sets each of `GROWING_PARAMETERS` that is not in `given` to its default for this robot.
    pub(super) fn grow_defaults(&mut self, given: &BTreeSet<&str>) {
        for margin in self.robot_shape.margins() {
            if !given.contains(margin.name)
                && let Some(spec) = ParamSpec::named(margin.name)
            {
                (spec.set)(self, &margin.default_m().into());
            }
        }
    }
}

/// A parameter that must reach beyond the robot by a margin.
pub(super) struct Margin {
    pub name: &'static str,
    /// The default for the default robot.
    pub base_default_m: f64,
    /// The part of the parameter's value that this robot takes up.
    pub robot_extent_m: f64,
    /// The same for the default robot.
    pub default_robot_extent_m: f64,
}

impl RobotShape {
    /// One margin for each of `GROWING_PARAMETERS`.
    pub(super) fn margins(&self) -> [Margin; 3] {
        let margin = |name, base_default_m, extent: fn(&Self) -> f64| Margin {
            name,
            base_default_m,
            robot_extent_m: extent(self),
            default_robot_extent_m: extent(&Self::default()),
        };
        let [inflation, marking, clearing] = GROWING_PARAMETERS;
        let costs = CostSettings::default();
        let sensors = SensorSettings::default();
        // The inflation must reach beyond the farthest corner. A sensor may be mounted at one end
        // of the robot, and must see beyond the other end.
        [
            margin(
                inflation,
                costs.inflation_radius,
                Self::circumscribed_radius,
            ),
            margin(marking, sensors.obstacle_max_range, Self::diameter),
            margin(clearing, sensors.raytrace_max_range, Self::diameter),
        ]
    }
}

impl Margin {
    /// The default for this robot. It is rounded to a centimetre, because users see it in
    /// `ros2 param get`.
    pub fn default_m(&self) -> f64 {
        let growth_m = self.robot_extent_m - self.default_robot_extent_m;
        let grown_m = self.base_default_m + growth_m.clamp(0.0, MAX_GROWTH_M);
        (grown_m * 100.0).round() / 100.0
    }
}
