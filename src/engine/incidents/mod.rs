//! An *incident* is everything that one search depended on, with the last minute of the log and of
//! the robot's track. The engine decides when one is due. The module `incident` writes it to a file.

mod recorded_search;
mod recorder;

pub(crate) use recorded_search::{LandmarkSource, Outcome, RecordedSearch, SearchRequest};
pub use recorder::Incident;
pub(crate) use recorder::{IncidentRecorder, LogLine};
