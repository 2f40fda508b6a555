//! Finds out whether Nav2's messages are installed, and which of their optional parts they have.
//!
//! Nav2 has changed its messages between distros, and within the life of some. So each part is
//! looked for by itself, and sets a value of the option `nav2_has`.

use std::{env, fs, path::PathBuf};

const TO_POSE: &str = "action/ComputePathToPose.action";
const THROUGH_POSES: &str = "action/ComputePathThroughPoses.action";

/// Each value of `nav2_has`, with a file of `nav2_msgs` and a word that the file must hold. If the
/// word is empty, the file only has to exist.
const OPTIONAL_PARTS: [(&str, &str, &str); 11] = [
    ("error_code", TO_POSE, "error_code"),
    ("viapoints", TO_POSE, "viapoints"),
    ("Goals", THROUGH_POSES, "nav_msgs/Goals"),
    ("last_reached_index", THROUGH_POSES, "last_reached_index"),
    ("check_success", "srv/IsPathValid.srv", "success"),
    ("lookahead", "srv/IsPathValid.srv", "max_lookahead_distance"),
    ("clear_success", "srv/ClearEntireCostmap.srv", "success"),
    (
        "ClearCostmapAroundPose",
        "srv/ClearCostmapAroundPose.srv",
        "",
    ),
    ("GetCost", "srv/GetCost.srv", ""),
    ("GetCosts", "srv/GetCosts.srv", ""),
    ("CostmapUpdate", "msg/CostmapUpdate.msg", ""),
];

fn main() {
    println!("cargo::rerun-if-env-changed=AMENT_PREFIX_PATH");
    println!("cargo::rustc-check-cfg=cfg(nav2)");
    for (part, ..) in OPTIONAL_PARTS {
        println!("cargo::rustc-check-cfg=cfg(nav2_has, values({part:?}))");
    }
    if env::var_os("CARGO_FEATURE_ROS").is_none() {
        return;
    }
    let action = installed(&format!("nav2_msgs/{TO_POSE}"));
    if action.is_none() || installed("bond/msg/Status.msg").is_none() {
        println!(
            "cargo::warning=nav2_msgs or bond is not installed: building without Nav2 support"
        );
        return;
    }
    println!("cargo::rustc-cfg=nav2");
    for (part, file, word) in OPTIONAL_PARTS {
        if declares(file, word) {
            println!("cargo::rustc-cfg=nav2_has={part:?}");
        }
    }
}

/// Whether a file of `nav2_msgs` is installed, and holds `word` outside its comments.
fn declares(file: &str, word: &str) -> bool {
    let Some(file) = installed(&format!("nav2_msgs/{file}")) else {
        return false;
    };
    let text = fs::read_to_string(file).expect("an installed interface is readable");
    let code = text.lines().filter_map(|line| line.split('#').next());
    word.is_empty()
        || code
            .flat_map(str::split_whitespace)
            .any(|other| other == word)
}

fn installed(interface: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("AMENT_PREFIX_PATH")?)
        .map(|prefix| prefix.join("share").join(interface))
        .find(|file| file.exists())
}
