//! Decides what a change of parameters makes out of date. No other place compares parameters.

use super::params::Params;

/// Which parts of the parameters differ between two sets.
#[derive(Clone, Copy, Debug)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each part changes independently"
)]
pub(crate) struct ParamsDiff {
    robot_shape: bool,
    costs: bool,
    planner: bool,
    area: bool,
    static_layers: bool,
    sensor_layers: bool,
    denoise: bool,
    filters: bool,
}

impl Params {
    /// Compares these parameters with `new` ones.
    pub(crate) fn diff(&self, new: &Self) -> ParamsDiff {
        let old_layers = self.layer_config();
        let new_layers = new.layer_config();
        ParamsDiff {
            robot_shape: self.robot_shape() != new.robot_shape(),
            costs: self.costs() != new.costs()
                || old_layers.inflation_is_off != new_layers.inflation_is_off,
            planner: self.planner() != new.planner(),
            area: self.area() != new.area(),
            static_layers: old_layers.maps != new_layers.maps,
            sensor_layers: old_layers.layers != new_layers.layers,
            denoise: old_layers.denoise != new_layers.denoise,
            filters: old_layers.filters != new_layers.filters,
        }
    }
}

impl ParamsDiff {
    /// Whether the static layer must merge its maps again. The robot's size and the inflation
    /// radius matter here because they set the margin that `allow_outside_map` adds.
    pub fn invalidates_static_layer(self) -> bool {
        self.area || self.robot_shape || self.costs || self.static_layers || self.denoise
    }

    /// Whether the map cells that rays have cleared must be restored.
    pub fn invalidates_cleared_cells(self) -> bool {
        self.sensor_layers
    }

    /// Whether the whole costmap must be inflated again.
    pub fn invalidates_inflation(self) -> bool {
        self.robot_shape || self.costs || self.denoise || self.sensor_layers
    }

    /// Whether a kept path should be planned again, because it was chosen under other costs.
    pub fn invalidates_kept_path(self) -> bool {
        self.costs
    }

    /// Whether the explanation of an earlier failure is out of date. It names the robot's size.
    pub fn invalidates_failure(self) -> bool {
        self.robot_shape
    }

    /// Whether a path that was clear under the old parameters may be blocked under the new ones.
    pub fn may_block_a_path(self) -> bool {
        self.invalidates_static_layer()
            || self.invalidates_inflation()
            || self.planner
            || self.filters
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_of_the_costmap_or_the_planner_may_block_a_path() {
        let mut old = Params::default();
        old.set("plugins", "static_layer denoise").unwrap();
        old.set("denoise.plugin", "DenoiseLayer").unwrap();
        let may_block = |name: &str, value: crate::Value| {
            let mut new = old.clone();
            new.set(name, value).unwrap();
            old.diff(&new).may_block_a_path()
        };
        assert!(may_block("robot_radius", 0.4.into()));
        assert!(may_block("allow_unknown", false.into()));
        // The obstacles that the layer had removed come back.
        assert!(may_block("denoise.enabled", false.into()));
        assert!(!may_block("publish_frequency", 5.into()));
    }
}
