//! Finds out whether Nav2's messages are installed, and in which distro's shape.

use std::{env, fs, path::PathBuf};

/// Services that came within the life of Jazzy.
const LATECOMERS: [&str; 2] = ["ClearCostmapAroundPose", "GetCost"];

fn main() {
    println!("cargo::rerun-if-env-changed=AMENT_PREFIX_PATH");
    println!(r#"cargo::rustc-check-cfg=cfg(nav2, values(none(), "humble", "jazzy", "lyrical"))"#);
    println!(
        "cargo::rustc-check-cfg=cfg(nav2_has, values({:?}, {:?}))",
        LATECOMERS[0], LATECOMERS[1]
    );
    if env::var_os("CARGO_FEATURE_ROS").is_none() {
        return;
    }
    let action = installed("nav2_msgs/action/ComputePathToPose.action");
    let (Some(action), Some(_)) = (action, installed("bond/msg/Status.msg")) else {
        println!(
            "cargo::warning=nav2_msgs or bond is not installed: building without Nav2 support"
        );
        return;
    };
    let fields = fs::read_to_string(action).expect("an installed interface is readable");
    let shape = if fields.contains("viapoints") {
        "lyrical"
    } else if fields.contains("error_code") {
        "jazzy"
    } else {
        "humble"
    };
    println!("cargo::rustc-cfg=nav2");
    println!(r#"cargo::rustc-cfg=nav2="{shape}""#);
    for service in LATECOMERS
        .iter()
        .filter(|name| installed(&format!("nav2_msgs/srv/{name}.srv")).is_some())
    {
        println!("cargo::rustc-cfg=nav2_has={service:?}");
    }
}

fn installed(interface: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("AMENT_PREFIX_PATH")?)
        .map(|prefix| prefix.join("share").join(interface))
        .find(|file| file.exists())
}
