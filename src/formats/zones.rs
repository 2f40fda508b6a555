//! Reads one-way zones, cost zones and keepout zones from a YAML file.
//!
//! ```yaml
//! zones:
//!   - name: aisle 1
//!     polygon: [[1, 1], [9, 1], [9, 2], [1, 2]]
//!     one_way: 1.5708
//! ```

use std::path::Path;

use serde_yaml::Value as Yaml;

use super::text::{check_name, degrees_warning};
use super::{FileError, read_yaml, yaml_bool, yaml_number, yaml_to_one_line};
use crate::costmap::{MAX_NON_OBSTACLE, Zone, Zones};
use crate::grid::{Point, polygon_error};
use crate::params::parse_yaml;

/// The most zones that a file may have.
const MAX_ZONES: usize = 1000;
/// The most corners that a zone's polygon may have.
const MAX_CORNERS: usize = 256;
/// The largest magnitude that a corner's x or y may have.
const MAX_COORDINATE_M: f64 = 1e9;
/// All the keys that a zone may have.
const ZONE_KEYS: [&str; 5] = ["name", "polygon", "one_way", "cost", "keepout"];
/// The keys that say what a zone does. A zone must have at least one of them.
const EFFECT_KEYS: [&str; 3] = ["one_way", "cost", "keepout"];

/// Reads and checks a file of zones. An error in a zone gives that zone's name or number.
pub(crate) fn read_zones(file: &Path) -> Result<Zones, FileError> {
    read_yaml(file)
        .and_then(|yaml| parse_zones(&yaml))
        .map_err(|cause| FileError::new(file, cause))
}

pub(crate) fn parse_zones(yaml: &Yaml) -> Result<Zones, String> {
    check_keys(yaml, &["zones"])?;
    let entries = match yaml.get("zones") {
        Some(Yaml::Sequence(entries)) => &entries[..],
        Some(Yaml::Null) => &[],
        _ => return Err("zones must be a list, with a dash before each zone".into()),
    };
    parse_zone_list(entries)
}

/// Checks the entries of the list `zones`, from a file or from a program.
pub(crate) fn parse_zone_list(entries: &[Yaml]) -> Result<Zones, String> {
    if entries.len() > MAX_ZONES {
        return Err(format!(
            "there are {} zones, and the limit is {MAX_ZONES}",
            entries.len()
        ));
    }
    let mut zones: Vec<Zone> = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let name = parse_name(entry).map_err(|cause| format!("zone {number}: {cause}"))?;
        if let Some(earlier_index) = zones.iter().position(|zone| zone.name == name) {
            return Err(format!(
                "zone \"{name}\": the name is given twice, to zones {} and {number}",
                earlier_index + 1
            ));
        }
        let zone = parse_zone(&name, entry).map_err(|cause| format!("zone \"{name}\": {cause}"))?;
        zones.push(zone);
    }
    Ok(zones.into())
}

/// Fails unless `yaml` is a mapping whose keys are all among `allowed`.
fn check_keys(yaml: &Yaml, allowed: &[&str]) -> Result<(), String> {
    let mapping = yaml
        .as_mapping()
        .ok_or_else(|| format!("expected the keys {}", allowed.join(", ")))?;
    for key in mapping.keys() {
        let is_allowed = key.as_str().is_some_and(|key| allowed.contains(&key));
        if !is_allowed {
            return Err(format!(
                "there is no key {}; the keys here are {}",
                yaml_to_one_line(key),
                allowed.join(", ")
            ));
        }
    }
    Ok(())
}

/// Reads the name of a zone, which is text or a whole number that is not negative.
fn parse_name(entry: &Yaml) -> Result<String, String> {
    let name = match entry.get("name") {
        Some(Yaml::String(name)) => name.trim().into(),
        Some(Yaml::Number(number)) if number.is_u64() => number.to_string(),
        None | Some(Yaml::Null) => {
            // The key `name` may be misspelled, so an unknown key is reported first. Otherwise
            // `check_name` reports that the name is missing.
            check_keys(entry, &ZONE_KEYS)?;
            String::new()
        }
        Some(other) => {
            return Err(format!(
                "YAML reads the name as {}, and not as text; put it in quotes",
                yaml_to_one_line(other)
            ));
        }
    };
    check_name(&name)?;
    Ok(name)
}

fn parse_zone(name: &str, entry: &Yaml) -> Result<Zone, String> {
    check_keys(entry, &ZONE_KEYS)?;
    let polygon = parse_polygon(entry.get("polygon").ok_or("polygon is missing")?)?;
    if EFFECT_KEYS.iter().all(|key| entry.get(key).is_none()) {
        return Err("it has none of one_way, cost and keepout, so it would do nothing".into());
    }
    Ok(Zone {
        name: name.into(),
        polygon,
        one_way: entry.get("one_way").map(parse_one_way).transpose()?,
        cost: entry.get("cost").map(parse_cost).transpose()?,
        keepout: entry.get("keepout").map_or(Ok(false), parse_keepout)?,
    })
}

/// Reads the direction of travel in a one-way zone, as a heading in radians.
fn parse_one_way(yaml: &Yaml) -> Result<f64, String> {
    let Some(heading) = yaml_number(yaml).filter(|heading| heading.is_finite()) else {
        return Err(format!(
            "one_way must be a heading in radians, not degrees, such as 1.5708, and not {}",
            yaml_to_one_line(yaml)
        ));
    };
    if let Some(message) = degrees_warning(heading) {
        return Err(format!("one_way {message}"));
    }
    Ok(heading)
}

fn parse_cost(yaml: &Yaml) -> Result<u8, String> {
    let allowed = 1.0..=f64::from(MAX_NON_OBSTACLE);
    match yaml_number(yaml) {
        Some(cost) if cost.fract() == 0.0 && allowed.contains(&cost) => Ok(cost as u8),
        _ => Err(format!(
            "cost must be a whole number from 1 to {MAX_NON_OBSTACLE}, not {}",
            yaml_to_one_line(yaml)
        )),
    }
}

fn parse_keepout(yaml: &Yaml) -> Result<bool, String> {
    yaml_bool(yaml).ok_or_else(|| {
        format!(
            "keepout must be true or false, not {}",
            yaml_to_one_line(yaml)
        )
    })
}

/// Reads a list of corners. The polygon must have an area, and must not cross itself.
fn parse_polygon(yaml: &Yaml) -> Result<Vec<Point>, String> {
    // Nav2's `footprint` parameter is a list in quotes, so a polygon may be written that way too.
    let unquoted = yaml.as_str().and_then(|text| parse_yaml::<Yaml>(text).ok());
    let entries = unquoted
        .as_ref()
        .unwrap_or(yaml)
        .as_sequence()
        .ok_or("polygon must be a list such as [[1, 1], [9, 1], [9, 2]]")?;
    if !(3..=MAX_CORNERS).contains(&entries.len()) {
        return Err(format!(
            "polygon has {} corners, but needs from 3 to {MAX_CORNERS}",
            entries.len()
        ));
    }
    let mut corners = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let corner = parse_corner(entry).ok_or_else(|| {
            format!(
                "corner {number} of polygon must be two numbers in metres, such as [1.5, 2], not {}",
                yaml_to_one_line(entry)
            )
        })?;
        corners.push(corner);
    }
    if let Some(error) = polygon_error(&corners) {
        return Err(format!("polygon {error}"));
    }
    Ok(corners.iter().map(|&[x, y]| Point::new(x, y)).collect())
}

/// Reads `[x, y]` in metres. `None` unless the value is a list of two numbers that are in range.
fn parse_corner(yaml: &Yaml) -> Option<[f64; 2]> {
    let [x, y] = yaml.as_sequence()?.as_slice() else {
        return None;
    };
    let coordinate = |value| yaml_number(value).filter(|metres| metres.abs() <= MAX_COORDINATE_M);
    Some([coordinate(x)?, coordinate(y)?])
}
