//! Missions in virtual time, on the engine that the node runs.
//!
//! Only `rig` calls the engine, and the cart and the car borrow the examples' follower. The world
//! and the judge are written apart from the library, so that they cannot share a mistake with it.
#![allow(dead_code, reason = "each test uses a part")]

pub mod building;
pub mod camera;
pub mod chassis;
pub mod client;
pub mod floor;
pub mod judge;
pub mod mission;
pub mod picture;
pub mod reference;
pub mod rig;
pub mod robot;
pub mod routes;
pub mod run;
pub mod scene;
pub mod slam;
pub mod trouble;
