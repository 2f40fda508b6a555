//! Tells which of Nav2's planners our plugin has replaced, from the keys that it left behind.
//!
//! The user has overwritten the `plugin` line, which named it. The keys for steering are looked at
//! first, because a car must never be taken for a robot that turns on the spot.

use std::collections::BTreeMap;

use serde_yaml::Value as Yaml;

use crate::formats::yaml_number;

/// The keys under a planner id, without that id in front.
pub(super) type PlannerKeys = BTreeMap<String, Yaml>;

/// Each planner that turns on the spot, with keys that only it has among those planners.
const GRID_PLANNERS: [(&str, &[&str]); 3] = [
    ("NavfnPlanner", &["use_astar", "max_cycles_factor"]),
    (
        "ThetaStarPlanner",
        &["how_many_corners", "w_euc_cost", "w_traversal_cost"],
    ),
    (
        "SmacPlanner2D",
        &[
            "motion_model_for_search",
            "downsample_costmap",
            "max_iterations",
            "max_on_approach_iterations",
        ],
    ),
];

/// The class of the replaced planner. `None` if no key points to one.
pub(super) fn replaced_planner(keys: &PlannerKeys) -> Option<&'static str> {
    steering_planner(keys).or_else(|| {
        let mut planners = GRID_PLANNERS.into_iter();
        let (class, _) = planners.find(|(_, own_keys)| has_any(keys, own_keys))?;
        Some(class)
    })
}

fn steering_planner(keys: &PlannerKeys) -> Option<&'static str> {
    let text = |key: &str| keys.get(key).and_then(Yaml::as_str);
    if text("lattice_filepath").is_some_and(|file| !file.is_empty()) {
        return Some("SmacPlannerLattice");
    }
    match text("motion_model_for_search") {
        Some("DUBIN" | "REEDS_SHEPP") => return Some("SmacPlannerHybrid"),
        Some("MOORE" | "VON_NEUMANN") => return None,
        _ => {}
    }
    if has_any(keys, &["lattice_filepath", "allow_reverse_expansion"]) {
        return Some("SmacPlannerLattice");
    }
    // Beside our own `motion_model`, a turning radius is our own key too.
    let radius_m = keys.get("minimum_turning_radius").and_then(yaml_number);
    let has_radius_of_smac = radius_m > Some(0.0) && !keys.contains_key("motion_model");
    (has_radius_of_smac || keys.contains_key("angle_quantization_bins"))
        .then_some("SmacPlannerHybrid")
}

fn has_any(keys: &PlannerKeys, wanted: &[&str]) -> bool {
    wanted.iter().any(|&key| keys.contains_key(key))
}
