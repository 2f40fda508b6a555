//! Tells what else a user must write after changing the `plugin` line of a planner id to ours.
//!
//! Our plugin sees only the keys under its id. The node also sees which planner they were for, and
//! the controller's section. So the plugin needs a line for each setting that the two read
//! differently.

use super::import::Import;
use super::planners::{OWN_PLUGIN, SUPPORTED_PLANNERS, import_planner, plugin_of};
use super::plugin_settings::PluginSettings;
use crate::params::{Params, Value, class_name};

/// What the switch to our plugin needs for one planner id.
pub(crate) struct PluginSwitch {
    pub planner_id: String,
    /// Whether the `plugin` line names our plugin already.
    pub is_done: bool,
    /// The parameters to add under the id, or why the `plugin` line and those are not enough.
    pub added_parameters: Result<Vec<(&'static str, Value)>, String>,
}

impl Import {
    /// `params` must be the parameters into which this file has been merged.
    pub fn plugin_switches(&self, params: &Params) -> Vec<PluginSwitch> {
        let planner_configs = params.layer_config().planner_configs.iter();
        planner_configs
            .map(|(id, _)| PluginSwitch {
                planner_id: id.clone(),
                is_done: class_name(&plugin_of(&self.server, id)) == OWN_PLUGIN,
                added_parameters: self.parameters_to_add(id, params),
            })
            .collect()
    }

    fn parameters_to_add(
        &self,
        id: &str,
        params: &Params,
    ) -> Result<Vec<(&'static str, Value)>, String> {
        let plugin = PluginSettings::from_keys(id, self.server.keys_under(id))?;
        let class = plugin_of(&self.server, id);
        if class_name(&class) == OWN_PLUGIN {
            return Ok(Vec::new());
        }
        if !SUPPORTED_PLANNERS.contains(&class_name(&class)) {
            return Err(format!(
                "the settings of {class} cannot be read; set motion_model unless the robot turns \
                 on the spot"
            ));
        }
        let imported = import_planner(&mut self.server.clone(), id, &mut Vec::new());
        let mut names: Vec<&'static str> = imported.into_keys().collect();
        let has_round_model = params.get(&format!("{id}.motion_model")) == Some("round".into());
        if has_round_model && params.robot_shape().has_footprint() {
            names.push("reverse_as_last_resort");
        }
        let difference = |name: &'static str| {
            let in_node = params.get(&format!("{id}.{name}"))?;
            (plugin.params.get(name)? != in_node).then_some((name, in_node))
        };
        Ok(names.into_iter().filter_map(difference).collect())
    }
}
