//! A map, as its readers give it.

use std::path::PathBuf;

use crate::grid::OccupancyMap;

/// A map read from a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapFile {
    /// The map.
    pub map: OccupancyMap,
    /// What is allowed but probably not meant.
    pub warnings: Vec<String>,
    /// A Moving AI map has none. It counts rows from the top, and is meant for a point robot.
    pub(crate) image: Option<PathBuf>,
}
