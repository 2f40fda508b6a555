//! The quality of service profiles that the topics and services use.

use r2r::QosProfile;

/// Reliable and volatile: a subscriber gets only what is published after it has connected.
pub fn reliable(depth: usize) -> QosProfile {
    QosProfile::default().keep_last(depth)
}

/// Reliable and transient local: a subscriber also gets the last `depth` messages that were
/// published before it connected.
pub fn latched(depth: usize) -> QosProfile {
    reliable(depth).transient_local()
}
