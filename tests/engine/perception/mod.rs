//! What the engine makes of its sensors with default settings: the floor, the robot's own parts,
//! lidars that report no echo, silence, and jumps of localisation.

mod clearing;
mod ground;
mod heights;
mod localisation;
mod missing_inputs;
mod no_echo;
mod padding;
mod rig;
mod terrain;
