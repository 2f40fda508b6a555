//! Chooses a map's reader by the file's name.

use std::path::Path;

use super::{FileError, MapFile, expand_home, has_extension, map_yaml, moving_ai};

impl MapFile {
    /// Reads a `map_server` YAML file and its image, or a Moving AI `.map`.
    ///
    /// # Errors
    /// If a file is missing or malformed, or the map has more than 2^28 cells or 2^20 on a side.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, FileError> {
        let file = &expand_home(file.as_ref());
        if has_extension(file, &["map"]) {
            moving_ai::read_map(file)
        } else if has_extension(file, &["pgm", "png", "bmp"]) {
            Err("this is an image; give the map's YAML file, which names it".into())
        } else {
            map_yaml::read(file)
        }
        .map_err(|cause| FileError::new(file, cause))
    }
}
