//! Getting the robot to a goal: when to plan, which path to keep, and when to stop.

pub(super) mod action;
pub(super) mod action_queue;
pub(super) mod action_result;
pub(super) mod active_goal;
mod arrival;
mod early_stop;
mod found_path;
pub(super) mod give_way;
mod goal_state;
pub(super) mod kept_replanners;
pub(super) mod map_activity;
pub(super) mod path_monitor;
pub(super) mod pending_changes;
mod placed_goals;
pub(super) mod replanner;
pub(super) mod sent_escapes;
