//! Generates and compiles the C++ half of the bridge.

fn main() {
    println!("cargo::rerun-if-changed=src/bridge.rs");
    println!("cargo::rerun-if-changed=include");
    cxx_build::bridge("src/bridge.rs")
        .include("include")
        .std("c++17")
        .compile("astar_planner_bridge");
}
