//! Loads an occupancy map from a file.
//!
//! The usual format is `map_server`'s: a YAML file, which is parsed here, and an image, which the
//! module `map_image` decodes. The module `moving_ai` reads the Moving AI benchmarks' maps.

use std::path::{Path, PathBuf};

use serde_yaml::Value as Yaml;

use super::map_image::{self, MapMode, OccupancyConversion};
use super::{
    FileError, expand_home, has_extension, moving_ai, read_yaml, yaml_bool, yaml_number,
    yaml_to_one_line,
};
use crate::grid::{OccupancyMap, Pose};

const IMAGE_EXTENSIONS: [&str; 9] = [
    "pgm", "png", "bmp", "jpg", "jpeg", "tif", "tiff", "gif", "webp",
];

/// A map read from a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapFile {
    /// The map.
    pub map: OccupancyMap,
    /// Messages about things in the file that are allowed, but are probably mistakes.
    pub warnings: Vec<String>,
    /// The image that the YAML file names. `None` for a Moving AI map, which counts its rows from
    /// the top and is meant for a point robot.
    pub(crate) image: Option<PathBuf>,
}

impl MapFile {
    /// Reads a `map_server` YAML file and its image, or a Moving AI `.map`.
    ///
    /// # Errors
    /// If a file is missing or malformed, or the map has more than 2^28 cells or 2^20 on a side.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, FileError> {
        let file = &expand_home(file.as_ref());
        let result = if has_extension(file, &["map"]) {
            moving_ai::read_map(file).map(|map| Self {
                map,
                warnings: Vec::new(),
                image: None,
            })
        } else if has_extension(file, &IMAGE_EXTENSIONS) {
            Err("this is an image; give the map's YAML file, which names it".into())
        } else {
            read_yaml_and_image(file)
        };
        result.map_err(|cause| FileError::new(file, cause))
    }
}

/// Reads a `map_server` YAML file and the image that it names.
fn read_yaml_and_image(yaml_file: &Path) -> Result<MapFile, String> {
    let yaml = read_yaml(yaml_file)?;
    let image_name = required_field(&yaml, "image", "a file name", parse_file_name)?;
    let resolution = required_field(&yaml, "resolution", "a number such as 0.05", yaml_number)?;
    let origin = required_field(&yaml, "origin", "three numbers, [x, y, yaw]", parse_origin)?;
    let conversion = parse_conversion(&yaml)?;

    // A relative name counts from the YAML file's folder.
    let folder = yaml_file.parent().unwrap_or(yaml_file);
    let image_file = folder.join(expand_home(Path::new(image_name)));
    let (map, mut warnings) =
        map_image::read(&image_file, resolution as f32, origin, conversion)
            .map_err(|cause| cause + &hint_for_moved_image(&image_file, image_name, folder))?;

    if conversion.mode == MapMode::Raw && map.data().iter().all(|&occupancy| occupancy <= 0) {
        warnings.push("mode raw reads black as free, and finds no obstacle".into());
    }
    let warnings = warnings
        .iter()
        .map(|warning| format!("{}: {warning}", yaml_file.display()))
        .collect();
    Ok(MapFile {
        map,
        warnings,
        image: Some(image_file),
    })
}

/// A map that was copied from another computer often still names its image by the old path. The
/// image beside it is not used unasked, because it may be another one with the same name.
fn hint_for_moved_image(image_file: &Path, image_name: &str, yaml_folder: &Path) -> String {
    let file_name = image_name.rsplit(['/', '\\']).next().unwrap_or_default();
    if image_file.exists() || !yaml_folder.join(file_name).is_file() {
        return String::new();
    }
    format!("; {file_name} lies beside the YAML file, so write `image: {file_name}` to use that")
}

/// Reads the fields that say how the image's grey levels become occupancy values.
fn parse_conversion(yaml: &Yaml) -> Result<OccupancyConversion, String> {
    let threshold = |key| required_field(yaml, key, "a number from 0 to 1", parse_probability);
    let negate = required_field(yaml, "negate", "0, 1, true or false", parse_negate)?;
    let occupied_thresh = threshold("occupied_thresh")?;
    let free_thresh = threshold("free_thresh")?;
    let mode = if yaml["mode"].is_null() {
        MapMode::Trinary
    } else {
        required_field(yaml, "mode", "trinary, scale or raw", parse_mode)?
    };
    // Raw mode does not use the thresholds.
    if free_thresh > occupied_thresh && mode != MapMode::Raw {
        return Err("free_thresh is above occupied_thresh; are they swapped?".into());
    }
    Ok(OccupancyConversion {
        mode,
        negate,
        occupied_thresh,
        free_thresh,
    })
}

/// Parses the value of `key`. If the key is missing or `parse` returns `None`, the error tells the
/// user that the value must be `expected`.
fn required_field<'a, T>(
    yaml: &'a Yaml,
    key: &str,
    expected: &str,
    parse: impl Fn(&'a Yaml) -> Option<T>,
) -> Result<T, String> {
    let value = yaml
        .get(key)
        .ok_or_else(|| format!("{key} is missing; it must be {expected}"))?;
    parse(value).ok_or_else(|| format!("{key} must be {expected}, not {}", yaml_to_one_line(value)))
}

fn parse_file_name(value: &Yaml) -> Option<&str> {
    value.as_str().filter(|name| !name.is_empty())
}

fn parse_origin(value: &Yaml) -> Option<Pose> {
    let [x, y, yaw] = value.as_sequence()?.as_slice() else {
        return None;
    };
    Some(Pose::new(
        yaml_number(x)?,
        yaml_number(y)?,
        yaml_number(yaw)?,
    ))
}

/// Accepts a boolean, or a number. Every number except 0 means true.
fn parse_negate(value: &Yaml) -> Option<bool> {
    yaml_bool(value).or(yaml_number(value).map(|number| number != 0.0))
}

fn parse_probability(value: &Yaml) -> Option<f32> {
    yaml_number(value)
        .filter(|number| (0.0..=1.0).contains(number))
        .map(|number| number as f32)
}

fn parse_mode(value: &Yaml) -> Option<MapMode> {
    match value.as_str()?.to_lowercase().as_str() {
        "trinary" => Some(MapMode::Trinary),
        "scale" => Some(MapMode::Scale),
        "raw" => Some(MapMode::Raw),
        _ => None,
    }
}
