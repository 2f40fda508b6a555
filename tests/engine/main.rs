//! Tests of the engine in virtual time. Most of them are situations that could strand or mislead a
//! robot on its way to a goal.

mod driving;
mod fixture;
mod frames;
mod incidents;
mod maps;
mod marks;
mod nav2;
mod navigation;
mod one_costmap;
mod perception;
#[path = "../reference/mod.rs"]
mod reference;
mod requests;
mod sensors;
mod settings;
mod shapes;
#[path = "../sim/mod.rs"]
mod sim;
mod sites;
mod stopping;
mod tables;
mod view;
mod zones;
