//! Offers the library's `PluginPlanner` to the C++ class of the Nav2 plugin.
//!
//! Nothing is decided here. `bridge` declares what C++ sees, `convert` translates its types, and
//! `planner` adds what the library leaves to its caller: a clock, a thread and locks.

mod bridge;
mod convert;
mod planner;
