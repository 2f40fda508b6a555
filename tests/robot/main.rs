//! What a robot gets when little more than its size is set.

mod beside_walls;
mod carved_drives;
mod default_motion_model;
mod escapes;
mod false_openings;
mod final_approach;
mod goal_tolerance;
mod margins;
mod mistaken_settings;
mod near_goals;
mod one_way_headings;
#[path = "../reference/mod.rs"]
mod reference;
mod rooms;
mod unknown_space;
mod waypoints;
