//! What the engine tells its users in the log and in diagnostics.

pub(super) mod diagnostic_status;
pub(super) mod diagnostics;
pub(super) mod readiness;
pub(super) mod reports;
