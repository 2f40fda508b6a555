//! `matrix`: the travel costs between stations.

use std::fs::File;
use std::io;
use std::path::Path;

use indicatif::ProgressBar;

use super::args::Common;
use super::error::Error;
use super::load::{Loaded, load, spare};
use crate::formats::{FileError, Stations, has_extension};
use crate::planner::{self, station_warning};

pub(super) fn matrix(common: &Common, file: &Path, out: Option<&Path>) -> Result<bool, Error> {
    let stations = Stations::load(file)?;
    spare(file, "the list of stations", out)?;
    let Loaded {
        params, costmap, ..
    } = load(common, out, &stations.places, &[])?;
    for (name, &place) in stations.names.iter().zip(&stations.places) {
        if let Some(fault) = station_warning(&costmap, &params, place) {
            eprintln!("warning: station {name:?} at {}: {fault}", place.point);
        }
    }

    let progress = ProgressBar::new(stations.names.len() as u64);
    let show = |done: usize| {
        progress.set_position(done as u64);
        true
    };
    let matrix = planner::matrix(&costmap, &params, &stations.places, show).unwrap_or_default();
    progress.finish_and_clear();

    if let Some(out) = out {
        let write = if has_extension(out, &["json"]) {
            Stations::write_json
        } else {
            Stations::write_csv
        };
        File::create(out)
            .and_then(|file| write(&stations, &matrix, file))
            .map_err(|cause| FileError::new(out, cause))?;
    }
    if common.json {
        stations.write_json(&matrix, io::stdout())?;
    } else if out.is_none() {
        stations.write_csv(&matrix, io::stdout())?;
    }
    let (total, found) = (
        stations.names.len().pow(2),
        matrix
            .rows
            .iter()
            .flatten()
            .filter(|trip| trip.cost.is_finite())
            .count(),
    );
    eprintln!("{found} of {total} trips have a way");
    matrix
        .warning()
        .inspect(|warning| eprintln!("warning: {warning}"));
    Ok(found == total)
}
