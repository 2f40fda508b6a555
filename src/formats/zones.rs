//! A site's one-way, cost and keepout zones, from YAML.

use std::path::Path;

use serde_yaml::Value as Yaml;

use super::text::{as_degrees, check_name};
use super::{FileError, one_line, read_yaml, yaml_flag, yaml_number};
use crate::costmap::{MAX_GRADED, Zone, Zones};
use crate::grid::{Point, polygon_error};

const MAX_ZONES: usize = 1000;
const MAX_CORNERS: usize = 256;
const KEYS: [&str; 5] = ["name", "polygon", "one_way", "cost", "keepout"];

pub(crate) fn read_zones(file: &Path) -> Result<Zones, FileError> {
    read_yaml(file)
        .and_then(|yaml| parse(&yaml))
        .map_err(|cause| FileError::new(file, cause))
}

fn parse(yaml: &Yaml) -> Result<Zones, String> {
    check_keys(yaml, &["zones"])?;
    let entries = match yaml.get("zones") {
        Some(Yaml::Sequence(entries)) => &entries[..],
        Some(Yaml::Null) => &[],
        _ => return Err("zones must be a list, with a dash before each zone".into()),
    };
    if entries.len() > MAX_ZONES {
        return Err(format!(
            "there are {} zones, and the limit is {MAX_ZONES}",
            entries.len()
        ));
    }
    let mut zones: Vec<Zone> = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let name = name_of(entry).map_err(|cause| format!("zone {number}: {cause}"))?;
        if let Some(first) = zones.iter().position(|zone| zone.name == name) {
            return Err(format!(
                "zone {name:?}: the name is given twice, to zones {} and {number}",
                first + 1
            ));
        }
        zones.push(zone_of(&name, entry).map_err(|cause| format!("zone {name:?}: {cause}"))?);
    }
    Ok(zones.into())
}

fn check_keys(yaml: &Yaml, known: &[&str]) -> Result<(), String> {
    let keys = yaml
        .as_mapping()
        .ok_or_else(|| format!("expected the keys {}", known.join(", ")))?
        .keys();
    match keys
        .into_iter()
        .find(|key| key.as_str().is_none_or(|key| !known.contains(&key)))
    {
        Some(key) => Err(format!(
            "there is no key {}; the keys here are {}",
            one_line(key),
            known.join(", ")
        )),
        None => Ok(()),
    }
}

fn name_of(entry: &Yaml) -> Result<String, String> {
    let name = match entry.get("name") {
        Some(Yaml::String(name)) => name.trim().into(),
        Some(Yaml::Number(number)) if number.is_u64() => number.to_string(),
        None | Some(Yaml::Null) => check_keys(entry, &KEYS).map(|()| String::new())?,
        Some(other) => {
            return Err(format!(
                "YAML reads the name as {}, and not as text; put it in quotes",
                one_line(other)
            ));
        }
    };
    check_name(&name).map(|()| name)
}

fn zone_of(name: &str, entry: &Yaml) -> Result<Zone, String> {
    check_keys(entry, &KEYS)?;
    let polygon = polygon_of(entry.get("polygon").ok_or("polygon is missing")?)?;
    if KEYS[2..].iter().all(|key| entry.get(key).is_none()) {
        return Err("it has none of one_way, cost and keepout, so it would do nothing".into());
    }
    let cost = |yaml: &Yaml| {
        let cost = yaml_number(yaml)
            .filter(|cost| cost.fract() == 0.0 && (1.0..=MAX_GRADED.into()).contains(cost));
        cost.map(|cost| cost as u8).ok_or_else(|| {
            format!(
                "cost must be a whole number from 1 to {MAX_GRADED}, not {}",
                one_line(yaml)
            )
        })
    };
    let keepout = |yaml: &Yaml| {
        yaml_flag(yaml)
            .ok_or_else(|| format!("keepout must be true or false, not {}", one_line(yaml)))
    };
    Ok(Zone {
        name: name.into(),
        polygon,
        one_way: entry.get("one_way").map(heading_of).transpose()?,
        cost: entry.get("cost").map(cost).transpose()?,
        keepout: entry.get("keepout").map_or(Ok(false), keepout)?,
    })
}

fn heading_of(yaml: &Yaml) -> Result<f64, String> {
    match yaml_number(yaml).filter(|heading| heading.is_finite()) {
        Some(heading) => {
            as_degrees(heading).map_or(Ok(heading), |doubt| Err(format!("one_way {doubt}")))
        }
        None => Err(format!(
            "one_way must be a heading in radians, not degrees, such as 1.5708, and not {}",
            one_line(yaml)
        )),
    }
}

fn polygon_of(yaml: &Yaml) -> Result<Vec<Point>, String> {
    // A footprint is written in quotes, so this may be too.
    let unquoted = yaml
        .as_str()
        .and_then(|text| serde_yaml::from_str::<Yaml>(text).ok());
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
    let corner = |(number, entry): (usize, &Yaml)| {
        let metres = |yaml| yaml_number(yaml).filter(|value| value.abs() <= 1e9);
        let values: Option<Vec<f64>> = entry
            .as_sequence()
            .and_then(|values| values.iter().map(metres).collect());
        values.and_then(|values| <[f64; 2]>::try_from(values).ok()).ok_or_else(|| {
            format!(
                "corner {number} of polygon must be two numbers in metres, such as [1.5, 2], not {}",
                one_line(entry)
            )
        })
    };
    let corners = (1..)
        .zip(entries)
        .map(corner)
        .collect::<Result<Vec<_>, _>>()?;
    polygon_error(&corners).map_or_else(
        || Ok(corners.iter().map(|&[x, y]| Point::new(x, y)).collect()),
        |fault| Err(format!("polygon {fault}")),
    )
}
