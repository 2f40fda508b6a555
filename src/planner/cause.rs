//! Why a search found no path, before that is put into words.

use crate::block_astar::{EscapeError, SearchError};
use crate::hybrid_astar::HybridError;

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    StartOutside,
    GoalOutside,
    /// These two are a round robot's.
    Trapped(EscapeError),
    NoPath(SearchError),
    /// And the rest are those of a robot with a shape.
    Wedged(EscapeError),
    HybridError(HybridError),
    NoHeading,
    BadSettings(String),
}
