//! Translates the settings of Nav2's planner plugins into ours, with each plugin's own defaults.

use std::collections::BTreeMap;
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::node_section::NodeSection;
use crate::formats::{read_text, yaml_bool, yaml_number};
use crate::params::class_name;

/// The class of this package's own planner plugin.
pub(super) const OWN_PLUGIN: &str = "AStarPlanner";
pub(super) const SUPPORTED_PLANNERS: [&str; 6] = [
    OWN_PLUGIN,
    "NavfnPlanner",
    "SmacPlanner2D",
    "ThetaStarPlanner",
    "SmacPlannerHybrid",
    "SmacPlannerLattice",
];
const MAX_LATTICE_BYTES: u64 = 64 << 20;
/// Smac Hybrid raises a turning radius of 0 or less to the size of a cell. This is the usual size.
const ONE_CELL_RADIUS_M: f64 = 0.05;

/// The plugin that a planner id has. Nav2's default is NavFn.
pub(super) fn plugin_of(server: &NodeSection, id: &str) -> String {
    server.text(&format!("{id}.plugin"), "NavfnPlanner")
}

/// Returns our settings for one planner id. If its lattice file cannot be read, the cause is added
/// to `lattice_errors`.
pub(super) fn import_planner(
    server: &mut NodeSection,
    id: &str,
    lattice_errors: &mut Vec<String>,
) -> BTreeMap<&'static str, Yaml> {
    let plugin = plugin_of(server, id);
    let allow_unknown = server.values.get(&format!("{id}.allow_unknown"));
    let asks_for_unknown_space = allow_unknown.and_then(yaml_bool) == Some(true);
    let settings = BTreeMap::from([
        ("prefer_mapped_routes", (!asks_for_unknown_space).into()),
        ("motion_model", "round".into()),
        ("smooth", true.into()),
        (
            "square_tolerance",
            (class_name(&plugin) == "NavfnPlanner").into(),
        ),
        ("cost_travel_multiplier", 2.0.into()),
        ("max_planning_time", 2.0.into()),
        ("connectivity", 8.into()),
    ]);
    let mut import = PlannerImport {
        server,
        id,
        settings,
    };
    import.copy("allow_unknown", true);
    import.copy("use_final_approach_orientation", false);
    match class_name(&plugin) {
        "NavfnPlanner" => import.copy("tolerance", 0.5),
        "SmacPlanner2D" => {
            import.copy("tolerance", 0.125);
            import.copy("cost_travel_multiplier", 1.0);
            import.copy("max_planning_time", 2.0);
        }
        "ThetaStarPlanner" => import.copy_theta_star_keys(),
        "SmacPlannerHybrid" => import.copy_hybrid_keys(),
        "SmacPlannerLattice" => lattice_errors.extend(import.copy_lattice_keys().err()),
        _ => import.copy("tolerance", 0.25),
    }
    import.settings
}

/// Collects our settings for one planner id from its keys in the `planner_server` section.
struct PlannerImport<'a> {
    server: &'a mut NodeSection,
    id: &'a str,
    settings: BTreeMap<&'static str, Yaml>,
}

impl PlannerImport<'_> {
    fn take(&mut self, key: &str, default: impl Into<Yaml>) -> Yaml {
        self.server.take(&format!("{}.{key}", self.id), default)
    }

    /// Imports a key that has another name here.
    fn rename(&mut self, nav2_key: &str, our_key: &'static str, default: impl Into<Yaml>) {
        let value = self.take(nav2_key, default);
        self.settings.insert(our_key, value);
    }

    /// Imports a key that has the same name here.
    fn copy(&mut self, key: &'static str, default: impl Into<Yaml>) {
        self.rename(key, key, default);
    }

    /// Theta* weighs a path's length with one key and its cells' costs with another. Their ratio
    /// has the meaning of `cost_travel_multiplier`.
    fn copy_theta_star_keys(&mut self) {
        self.rename("how_many_corners", "connectivity", 8);
        self.settings.insert("tolerance", 0.0.into());
        let length_weight = self.take("w_euc_cost", 1.0);
        let cost_weight = self.take("w_traversal_cost", 2.0);
        // A value that is no number is passed on, so that it is refused and quoted.
        let multiplier = match (yaml_number(&cost_weight), yaml_number(&length_weight)) {
            (Some(cost), Some(length)) => (cost / length.max(f64::MIN_POSITIVE)).into(),
            (None, _) => cost_weight,
            (_, None) => length_weight,
        };
        self.settings.insert("cost_travel_multiplier", multiplier);
    }

    /// The keys that Smac Hybrid and Smac Lattice both have.
    fn copy_smac_keys(&mut self) {
        self.copy("tolerance", 0.25);
        self.copy("max_planning_time", 5.0);
        self.copy("reverse_penalty", 2.0);
        self.copy("goal_heading_mode", "default");
        self.rename("cost_penalty", "cost_travel_multiplier", 2.0);
        self.rename("smooth_path", "smooth", true);
    }

    fn copy_hybrid_keys(&mut self) {
        self.copy_smac_keys();
        let mut radius = self.take("minimum_turning_radius", 0.4);
        if yaml_number(&radius).is_some_and(|radius_m| radius_m <= 0.0) {
            radius = ONE_CELL_RADIUS_M.into();
        }
        self.settings.insert("minimum_turning_radius", radius);
        self.copy("non_straight_penalty", 1.2);
        self.copy("change_penalty", 0.0);
        let search_model = self.take("motion_model_for_search", "DUBIN");
        // Any other word becomes a text, so that `allow_reverse` refuses it and quotes that text.
        let may_reverse = match search_model.as_str() {
            Some("DUBIN") => false.into(),
            Some("REEDS_SHEPP") => true.into(),
            _ => format!(
                "motion_model_for_search {}, which is neither DUBIN nor REEDS_SHEPP",
                search_model.as_str().unwrap_or("?")
            )
            .into(),
        };
        self.settings.extend([
            ("motion_model", "ackermann".into()),
            ("allow_reverse", may_reverse),
        ]);
    }

    fn copy_lattice_keys(&mut self) -> Result<(), String> {
        self.copy_smac_keys();
        self.copy("non_straight_penalty", 1.05);
        self.copy("change_penalty", 0.05);
        self.copy("rotation_penalty", 5.0);
        self.rename("allow_reverse_expansion", "allow_reverse", false);
        let (model, radius) = match self
            .take("lattice_filepath", "")
            .as_str()
            .unwrap_or_default()
        {
            // These are the values in Nav2's default lattice file.
            "" => ("ackermann", 0.5),
            file => read_lattice_metadata(file.as_ref()).map_err(|cause| {
                format!(
                    "{}.lattice_filepath: {file}: {cause}; correct that, or set this planner's own \
                     motion_model and minimum_turning_radius",
                    self.id
                )
            })?,
        };
        self.settings.extend([
            ("motion_model", model.into()),
            ("minimum_turning_radius", radius.into()),
        ]);
        Ok(())
    }
}

/// Returns the motion model and the turning radius. The file's motion primitives are not used.
fn read_lattice_metadata(file: &Path) -> Result<(&'static str, f64), String> {
    let text = read_text(file, MAX_LATTICE_BYTES)?;
    let json: BTreeMap<String, Yaml> =
        serde_json::from_str(&text).map_err(|error| format!("it is not valid JSON: {error}"))?;
    let metadata = json
        .get("lattice_metadata")
        .ok_or("it has no lattice_metadata")?;
    let model = match metadata["motion_model"].as_str() {
        Some("ackermann") => "ackermann",
        Some("diff") => "differential",
        Some("omni") => "omni",
        _ => return Err("its motion_model must be ackermann, diff or omni".into()),
    };
    let turning_radius =
        yaml_number(&metadata["turning_radius"]).ok_or("its turning_radius must be a number")?;
    Ok((model, turning_radius))
}
