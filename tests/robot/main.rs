//! What a robot gets when little more than its size is set.

mod default_motion_model;
#[path = "../reference/mod.rs"]
mod reference;
mod rooms;
