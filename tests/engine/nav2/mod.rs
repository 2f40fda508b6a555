//! The two ways into Nav2: the planner plugin, and the node with a Nav2 parameter file.

mod node_with_file;
mod plugin_costs;
mod plugin_plans;
mod plugin_settings;
mod server;
