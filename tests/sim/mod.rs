//! The mission simulator. It drives a robot in virtual time, with the engine that the node runs.
//!
//! `generator` makes a `Mission` from a seed, `simulation` runs it, and `judge` decides whether it
//! passes. The world and the judge share no code with the library, so they cannot share a mistake
//! with it. Only the cart and the car use library code: the demo's path follower.
#![allow(dead_code, reason = "each test uses only a part of the simulator")]

pub mod building;
pub mod camera;
pub mod chassis;
pub mod client;
pub mod floor;
pub mod generator;
pub mod geometry;
pub mod judge;
pub mod lidar;
pub mod mission;
pub mod people;
pub mod pose_search;
pub mod ramp;
pub mod reference_robot;
pub mod robot;
pub mod route_changes;
pub mod scene;
pub mod setup;
pub mod simulation;
pub mod slam;
pub mod virtual_node;
