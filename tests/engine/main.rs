//! The engine in virtual time: the ways in which robots have been stranded or misled while they
//! pursued a goal, each with the right result.

mod driving;
mod fixture;
mod frames;
mod maps;
mod marks;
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
mod zones;
