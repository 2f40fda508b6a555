//! What the node tells people about its work: the log, diagnostics, markers for RViz, and incidents.

pub(super) mod diagnostics;
pub(super) mod incidents;
pub(super) mod log;
pub(super) mod markers;
