//! Getting the robot to a goal: when to plan, which path to keep, and when to stop.

pub(super) mod action_error;
pub(super) mod action_queue;
pub(super) mod active_goal;
pub(super) mod no_path_cache;
pub(super) mod path_monitor;
pub(super) mod pending_changes;
pub(super) mod replanner;
pub(super) mod stale_mark_recovery;
