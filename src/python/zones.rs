//! Converts zones between Python's dictionaries and the planner.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyMapping, PySequence, PyString};
use serde_yaml::{Mapping, Value as Yaml};

use super::value_error;
use crate::costmap::{Zone, Zones};
use crate::formats::parse_zone_list;

/// A valid zone is nested three levels deep. The limit stops a list that contains itself.
const MAX_DEPTH: usize = 8;

/// Checks the dictionaries with the code that checks the entries of a zones file.
pub(super) fn zones_from_python(entries: &Bound<PyList>) -> PyResult<Zones> {
    let mut yaml_entries = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let yaml = to_yaml(&entry, MAX_DEPTH)
            .map_err(|error| value_error(format!("zone {number}: {}", error.value(entry.py()))))?;
        yaml_entries.push(yaml);
    }
    parse_zone_list(&yaml_entries).map_err(value_error)
}

/// The dictionary has only the rules that the zone has, so `zones_from_python` accepts it.
pub(super) fn zone_to_python<'py>(py: Python<'py>, zone: &Zone) -> PyResult<Bound<'py, PyDict>> {
    let corners: Vec<[f64; 2]> = zone
        .polygon
        .iter()
        .map(|corner| [corner.x, corner.y])
        .collect();
    let entry = PyDict::new(py);
    entry.set_item("name", &zone.name)?;
    entry.set_item("polygon", corners)?;
    if let Some(heading) = zone.one_way {
        entry.set_item("one_way", heading)?;
    }
    if let Some(cost) = zone.cost {
        entry.set_item("cost", cost)?;
    }
    let has_other_rule = zone.one_way.is_some() || zone.cost.is_some();
    if zone.keepout || !has_other_rule {
        entry.set_item("keepout", zone.keepout)?;
    }
    Ok(entry)
}

fn to_yaml(value: &Bound<PyAny>, levels_left: usize) -> PyResult<Yaml> {
    let Some(levels_left) = levels_left.checked_sub(1) else {
        return Err(value_error("its lists are nested too deeply"));
    };
    if value.is_none() {
        Ok(Yaml::Null)
    } else if value.is_instance_of::<PyBool>() {
        Ok(value.extract::<bool>()?.into())
    } else if value.is_instance_of::<PyInt>() {
        Ok(value.extract::<i64>()?.into())
    } else if value.is_instance_of::<PyString>() {
        Ok(value.extract::<String>()?.into())
    } else if value.hasattr("tolist")? {
        // This turns numpy's arrays and scalars into Python's own types.
        to_yaml(&value.call_method0("tolist")?, levels_left)
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        let mut entries = Mapping::new();
        for key in mapping.keys()? {
            let item = mapping.get_item(&key)?;
            entries.insert(to_yaml(&key, levels_left)?, to_yaml(&item, levels_left)?);
        }
        Ok(entries.into())
    } else if value.cast::<PySequence>().is_ok() {
        let items = value.try_iter()?.map(|item| to_yaml(&item?, levels_left));
        Ok(Yaml::Sequence(items.collect::<PyResult<_>>()?))
    } else if let Ok(number) = value.extract::<f64>() {
        Ok(number.into())
    } else {
        let cause = format!("{} is not a number, a text or a list", value.repr()?);
        Err(value_error(cause))
    }
}
