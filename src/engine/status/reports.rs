//! The diagnostic statuses of the node as a whole: its start, its map, and what it is waiting for.

use std::time::Duration;

use super::diagnostic_status::DiagnosticStatus;
use super::diagnostics::Diagnostics;
use crate::config::Level;
use crate::engine::context::Context;
use crate::engine::inputs::tf_buffer::FrameError;
use crate::engine::lifecycle::State;
use crate::engine::snapshot::Snapshot;

/// Reports the settings that the node starts without, and the state that it starts in.
pub(crate) fn report_start(
    context: &Context,
    unsupported: &[(Level, String)],
    state: State,
    diagnostics: &mut Diagnostics,
) {
    // The errors that affect safety have been reported under "planning".
    for error in &context.readiness.config_errors {
        if !error.affects_safety {
            let text = format!("{}; starting without it", error.cause);
            diagnostics.log(Level::Error, text);
        }
    }
    for (level, text) in unsupported {
        diagnostics.log(*level, text);
    }
    if let Some(worst_level) = unsupported.iter().map(|(level, _)| *level).max() {
        let texts: Vec<&str> = unsupported.iter().map(|(_, text)| text.as_str()).collect();
        let status = DiagnosticStatus::new(worst_level, "unsupported", texts.join("; "));
        diagnostics.set("support", status);
    }
    if context.params.node().managed {
        diagnostics.set_and_log("lifecycle", DiagnosticStatus::ok(state.label()));
    } else {
        let status = DiagnosticStatus::new(Level::Info, "idle", "there is no goal");
        diagnostics.set("goal", status);
    }
}

/// Reports a costmap that has been built from scratch, which took `duration`.
pub(crate) fn report_new_map(
    snapshot: &Snapshot,
    duration: Duration,
    diagnostics: &mut Diagnostics,
) {
    let geometry = snapshot.costmap.geometry();
    let size = format!(
        "{} x {} cells of {} m",
        geometry.width(),
        geometry.height(),
        geometry.resolution() as f32
    );
    let status = DiagnosticStatus::ok(size).with_milliseconds("inflate_ms", duration);
    diagnostics.set_and_log_change("map", status);
    report_zones(snapshot, diagnostics);
}

/// A zone that covers no cell is probably in the wrong place. In a rolling window that is normal.
fn report_zones(snapshot: &Snapshot, diagnostics: &mut Diagnostics) {
    if !snapshot.params.area().rolling_window
        && let Some(warning) = snapshot.costmap.warning_on_zones()
    {
        let status = DiagnosticStatus::new(Level::Warning, "empty_zone", warning);
        diagnostics.set_and_log_change("zones", status);
    } else if snapshot.params.node().zones_file.is_empty() {
        diagnostics.remove("zones");
    } else {
        let message = format!("{} in force", snapshot.costmap.zones().len());
        diagnostics.set_and_log_change("zones", DiagnosticStatus::ok(message));
    }
}

/// Reports what the engine is waiting for, whether or not it has a goal.
pub(crate) fn report_readiness(context: &Context, diagnostics: &mut Diagnostics) {
    let readiness = &context.readiness;
    if let Err(reason) = readiness.check_settings() {
        diagnostics.set_and_log_change("planning", reason.to_status(Level::Error));
    } else if let Err(reason) = readiness.check_inputs() {
        diagnostics.set_and_log_change("planning", reason.to_status(Level::Warning));
    } else {
        let status = DiagnosticStatus::ok("the settings and the sensors allow planning");
        diagnostics.set("planning", status);
    }
    if context.snapshot.is_none() {
        let reason = context.why_no_snapshot();
        diagnostics.set_and_log_change("map", reason.to_status(Level::Warning));
    }
    diagnostics.set_and_log_change("robot", robot_pose_status(context));
}

fn robot_pose_status(context: &Context) -> DiagnosticStatus {
    let Err(error) = context.tf_buffer.robot() else {
        return DiagnosticStatus::ok("the robot's pose is known");
    };
    if context.now.ros.is_zero() {
        let message = "waiting for /clock, since use_sim_time is true";
        DiagnosticStatus::new(Level::Warning, "waiting_for_clock", message)
    } else if let FrameError::Stale { .. } = error {
        DiagnosticStatus::new(Level::Warning, "stale_pose", error)
    } else {
        let message = format!("waiting for the robot's pose: {error}");
        DiagnosticStatus::new(Level::Warning, "waiting_for_transform", message)
    }
}
