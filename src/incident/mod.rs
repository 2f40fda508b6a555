//! Incident files: everything that one search of the node depended on, saved so that the search can
//! be repeated with no ROS. docs/incidents.md describes the format.
//!
//! `folder::save` writes what the engine has recorded. `SavedIncident::load` reads it, and
//! `SavedIncident::replay` repeats the search.

mod archive;
mod document;
mod folder;
mod load;
mod pgm;
mod replay;
mod store;

pub use folder::save;
pub use load::SavedIncident;
pub use replay::Replay;

/// The version of the format that is written. Every earlier version can be read too.
const FORMAT_VERSION: u64 = 1;

// The names of the files in an incident.
const DOCUMENT_FILE: &str = "incident.json";
const PARAMETERS_FILE: &str = "parameters.yaml";
const MAP_FILE: &str = "map.pgm";
const MAP_YAML_FILE: &str = "map.yaml";
const ZONES_FILE: &str = "zones.yaml";
const MARKS_FILE: &str = "marks.csv";
const LOG_FILE: &str = "log.txt";
const TRACK_FILE: &str = "track.csv";
const LANDMARK_COSTS_FILE: &str = "landmark_costs.pgm";
const LANDMARK_ZONES_FILE: &str = "landmark_zones.yaml";

fn mask_file(index: usize) -> String {
    format!("mask_{index}.pgm")
}
