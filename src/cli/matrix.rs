//! `astar-planner matrix`: the travel costs between all pairs of stations.

use std::fs::File;
use std::io;
use std::path::Path;

use indicatif::ProgressBar;

use super::args::MatrixArgs;
use super::error::Error;
use super::load::{Inputs, load, refuse_to_overwrite};
use crate::formats::{FileError, StationList, has_extension};
use crate::planner::{self, Matrix, station_warning};

/// Returns true if there is a path between every pair.
pub(super) fn run(args: &MatrixArgs) -> Result<bool, Error> {
    let output = args.out.as_deref();
    let stations = StationList::load(&args.stations)?;
    refuse_to_overwrite(&args.stations, "the list of stations", output)?;
    let Inputs {
        params, costmap, ..
    } = load(&args.common, output, &stations.goals, &[])?;
    for (name, &goal) in stations.names.iter().zip(&stations.goals) {
        if let Some(warning) = station_warning(&costmap, &params, goal) {
            eprintln!("warning: station \"{name}\" at {}: {warning}", goal.point);
        }
    }

    let progress = ProgressBar::new(stations.names.len() as u64);
    let show_progress = |finished_rows: usize| {
        progress.set_position(finished_rows as u64);
        true
    };
    let matrix =
        planner::matrix(&costmap, &params, &stations.goals, show_progress).unwrap_or_default();
    progress.finish_and_clear();

    if let Some(file) = output {
        write_file(&stations, &matrix, file).map_err(|cause| FileError::new(file, cause))?;
    }
    if args.common.json {
        stations.write_json(&matrix, io::stdout())?;
    } else if output.is_none() {
        stations.write_csv(&matrix, io::stdout())?;
    }

    let total = stations.names.len().pow(2);
    let trips = matrix.rows.iter().flatten();
    let found = trips.filter(|trip| trip.cost.is_finite()).count();
    eprintln!("{found} of {total} trips have a path");
    if let Some(warning) = matrix.warning() {
        eprintln!("warning: {warning}");
    }
    Ok(found == total)
}

fn write_file(stations: &StationList, matrix: &Matrix, file: &Path) -> io::Result<()> {
    let out = File::create(file)?;
    if has_extension(file, &["json"]) {
        stations.write_json(matrix, out)
    } else {
        stations.write_csv(matrix, out)
    }
}
