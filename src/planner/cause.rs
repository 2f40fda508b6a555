//! Why a search found no path, before that is put into words.

use crate::search::{Failure, Trapped};
use crate::steering::NoTrack;

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    StartOutside,
    GoalOutside,
    /// These two are a round robot's.
    Trapped(Trapped),
    NoPath(Failure),
    /// And the rest are those of a robot with a shape.
    Wedged(Trapped),
    NoTrack(NoTrack),
    NoHeading,
    BadSettings(String),
}
