//! The settings of a plan, from those of each of Nav2's planner plugins.

use std::collections::BTreeMap;
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::section::Node;
use crate::formats::{read_text, yaml_number};

pub(super) const SUPPORTED: [&str; 5] = [
    "NavfnPlanner",
    "SmacPlanner2D",
    "ThetaStarPlanner",
    "SmacPlannerHybrid",
    "SmacPlannerLattice",
];
const MAX_LATTICE_BYTES: u64 = 64 << 20;

/// Humble writes `package/Class`, and later distros `package::Class`.
pub(super) fn class(plugin: &str) -> &str {
    plugin.rsplit(['/', ':']).next().unwrap_or(plugin)
}

/// Adds to `unread_lattices` if the id's lattice file cannot be read.
pub(super) fn config(
    server: &mut Node,
    id: &str,
    unread_lattices: &mut Vec<String>,
) -> BTreeMap<&'static str, Yaml> {
    let plugin = server.text(&format!("{id}.plugin"), "NavfnPlanner");
    let config = BTreeMap::from([
        ("motion_model", "round".into()),
        ("smooth", true.into()),
        (
            "square_tolerance",
            (class(&plugin) == "NavfnPlanner").into(),
        ),
        ("cost_travel_multiplier", 2.0.into()),
        ("max_planning_time", 2.0.into()),
        ("connectivity", 8.into()),
    ]);
    let mut keys = Keys { server, id, config };
    keys.copy("allow_unknown", true);
    keys.copy("use_final_approach_orientation", false);
    match class(&plugin) {
        "NavfnPlanner" => keys.copy("tolerance", 0.5),
        "SmacPlanner2D" => {
            keys.copy("tolerance", 0.125);
            keys.copy("cost_travel_multiplier", 1.0);
            keys.copy("max_planning_time", 2.0);
        }
        "ThetaStarPlanner" => {
            keys.rename("how_many_corners", "connectivity", 8);
            keys.config.insert("tolerance", 0.0.into());
        }
        "SmacPlannerHybrid" => keys.hybrid(),
        "SmacPlannerLattice" => unread_lattices.extend(keys.lattice().err()),
        _ => keys.copy("tolerance", 0.25),
    }
    keys.config
}

/// Those of one planner id, on their way into its profile.
struct Keys<'a> {
    server: &'a mut Node,
    id: &'a str,
    config: BTreeMap<&'static str, Yaml>,
}

impl Keys<'_> {
    fn take(&mut self, key: &str, default: impl Into<Yaml>) -> Yaml {
        self.server.take(&format!("{}.{key}", self.id), default)
    }

    fn rename(&mut self, theirs: &str, ours: &'static str, default: impl Into<Yaml>) {
        let value = self.take(theirs, default);
        self.config.insert(ours, value);
    }

    fn copy(&mut self, key: &'static str, default: impl Into<Yaml>) {
        self.rename(key, key, default);
    }

    fn smac(&mut self) {
        self.copy("tolerance", 0.25);
        self.copy("max_planning_time", 5.0);
        self.copy("reverse_penalty", 2.0);
        self.copy("goal_heading_mode", "default");
        self.rename("cost_penalty", "cost_travel_multiplier", 2.0);
        self.rename("smooth_path", "smooth", true);
    }

    fn hybrid(&mut self) {
        self.smac();
        self.copy("minimum_turning_radius", 0.4);
        self.copy("non_straight_penalty", 1.2);
        self.copy("change_penalty", 0.0);
        let curves = self.take("motion_model_for_search", "DUBIN");
        // Any other word is left to be refused.
        let may_reverse = match curves.as_str() {
            Some("DUBIN") => false.into(),
            Some("REEDS_SHEPP") => true.into(),
            _ => format!(
                "motion_model_for_search {}, which is neither DUBIN nor REEDS_SHEPP",
                curves.as_str().unwrap_or("?")
            )
            .into(),
        };
        self.config.extend([
            ("motion_model", "ackermann".into()),
            ("allow_reverse", may_reverse),
        ]);
    }

    fn lattice(&mut self) -> Result<(), String> {
        self.smac();
        self.copy("non_straight_penalty", 1.05);
        self.copy("change_penalty", 0.05);
        self.copy("rotation_penalty", 5.0);
        self.rename("allow_reverse_expansion", "allow_reverse", false);
        let (model, radius) = match self.take("lattice_filepath", "").as_str().unwrap_or_default() {
            // Those of Nav2's default file.
            "" => ("ackermann", 0.5),
            file => lattice_metadata(file.as_ref()).map_err(|cause| {
                format!(
                    "{}.lattice_filepath: {file}: {cause}; mend that, or set this node's own motion_model and minimum_turning_radius",
                    self.id
                )
            })?,
        };
        self.config.extend([
            ("motion_model", model.into()),
            ("minimum_turning_radius", radius.into()),
        ]);
        Ok(())
    }
}

/// The motion model and the turning radius. The lattice's own moves are not used.
fn lattice_metadata(file: &Path) -> Result<(&'static str, f64), String> {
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
    Ok((
        model,
        yaml_number(&metadata["turning_radius"]).ok_or("its turning_radius must be a number")?,
    ))
}
