//! The YAML half of `map_server`'s format.

use std::path::Path;

use serde_yaml::Value as Yaml;

use super::map_image::{self, Mode, Shading};
use super::{MapFile, expand_home, one_line, read_yaml, yaml_flag, yaml_number};
use crate::grid::Pose;

pub(super) fn read(file: &Path) -> Result<MapFile, String> {
    let yaml = read_yaml(file)?;
    let share = |value: &Yaml| {
        yaml_number(value)
            .filter(|v| (0.0..=1.0).contains(v))
            .map(|v| v as f32)
    };
    let image = field(&yaml, "image", "a file name", |value| {
        value.as_str().filter(|name| !name.is_empty())
    })?;
    let resolution = field(&yaml, "resolution", "a number such as 0.05", yaml_number)?;
    let origin = field(&yaml, "origin", "three numbers, [x, y, yaw]", |value| {
        let [x, y, yaw] = value.as_sequence()?.as_slice() else {
            return None;
        };
        Some(Pose::new(
            yaml_number(x)?,
            yaml_number(y)?,
            yaml_number(yaw)?,
        ))
    })?;
    let shading = Shading {
        negate: field(&yaml, "negate", "0, 1, true or false", |value| {
            yaml_flag(value).or(yaml_number(value).map(|number| number != 0.0))
        })?,
        occupied_thresh: field(&yaml, "occupied_thresh", "a number from 0 to 1", share)?,
        free_thresh: field(&yaml, "free_thresh", "a number from 0 to 1", share)?,
        mode: if yaml["mode"].is_null() {
            Mode::Trinary
        } else {
            field(&yaml, "mode", "trinary, scale or raw", mode)?
        },
    };
    if shading.free_thresh > shading.occupied_thresh && shading.mode != Mode::Raw {
        return Err("free_thresh is above occupied_thresh; are they swapped?".into());
    }

    let image = file
        .parent()
        .unwrap_or(file)
        .join(expand_home(Path::new(image)));
    let (map, mut warnings) = map_image::read(&image, resolution as f32, origin, shading)?;
    if shading.mode == Mode::Raw && map.data().iter().all(|&occupancy| occupancy <= 0) {
        warnings.push("mode raw reads black as free, and finds no obstacle".into());
    }
    let warnings = warnings
        .iter()
        .map(|warning| format!("{}: {warning}", file.display()))
        .collect();
    Ok(MapFile {
        map,
        warnings,
        image: Some(image),
    })
}

fn field<'a, T>(
    yaml: &'a Yaml,
    key: &str,
    expected: &str,
    parse: impl Fn(&'a Yaml) -> Option<T>,
) -> Result<T, String> {
    let value = yaml
        .get(key)
        .ok_or_else(|| format!("{key} is missing; it must be {expected}"))?;
    parse(value).ok_or_else(|| format!("{key} must be {expected}, not {}", one_line(value)))
}

fn mode(value: &Yaml) -> Option<Mode> {
    match value.as_str()?.to_lowercase().as_str() {
        "trinary" => Some(Mode::Trinary),
        "scale" => Some(Mode::Scale),
        "raw" => Some(Mode::Raw),
        _ => None,
    }
}
