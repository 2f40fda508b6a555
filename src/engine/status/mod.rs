//! What the engine tells its users: the log, diagnostics and markers for RViz.

pub(super) mod diagnostic_status;
pub(super) mod diagnostics;
pub(super) mod markers;
pub(super) mod readiness;
pub(super) mod reports;
