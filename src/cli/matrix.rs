//! `astar-planner matrix`: the travel costs between all pairs of stations.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::args::MatrixArgs;
use super::error::Error;
use super::load::{Inputs, load, refuse_to_overwrite};
use crate::formats::{FileError, Picture, PlaceKind, StationList, TripValue, has_extension};
use crate::grid::Point;
use crate::planner::{Matrix, compute_trips, station_warning};

/// Returns true if there is a path between every pair.
pub(super) fn run(args: &MatrixArgs) -> Result<bool, Error> {
    let stations = StationList::load(&args.stations)?;
    let outputs = checked_outputs(args)?;
    let inputs = load(&args.common, &outputs, &stations.goals, &[])?;
    let Inputs {
        params, costmap, ..
    } = &inputs;
    for (name, &goal) in stations.names.iter().zip(&stations.goals) {
        if let Some(warning) = station_warning(costmap, params, goal) {
            eprintln!("warning: station \"{name}\" at {}: {warning}", goal.point);
        }
    }

    let progress = ProgressBar::new(stations.names.len() as u64);
    let show_progress = |finished_rows: usize| {
        progress.set_position(finished_rows as u64);
        true
    };
    let matrix = compute_trips(costmap, params, &stations.goals, show_progress).unwrap_or_default();
    progress.finish_and_clear();

    let total = stations.names.len().pow(2);
    let trips = matrix.rows.iter().flatten();
    let found = trips.filter(|trip| trip.cost.is_finite()).count();
    let sentence = format!("{found} of {total} trips have a path");

    let value = if args.metres {
        TripValue::Length
    } else {
        TripValue::Cost
    };
    if let Some(file) = &args.out {
        write_file(&stations, &matrix, value, file).map_err(|cause| FileError::new(file, cause))?;
    }
    if let Some(file) = &args.png {
        let sentence = [std::slice::from_ref(&sentence), &matrix.warnings]
            .concat()
            .join("; ");
        draw_stations(&inputs, &stations, &matrix).save(&sentence, file)?;
    }
    if args.common.json {
        stations.write_json(&matrix, io::stdout())?;
    } else if args.out.is_none() {
        stations.write_csv(&matrix, value, io::stdout())?;
    }

    eprintln!("{sentence}");
    for warning in &matrix.warnings {
        eprintln!("warning: {warning}");
    }
    Ok(found == total)
}

/// The files to write. They must differ from the list of stations, and from each other.
fn checked_outputs(args: &MatrixArgs) -> Result<Vec<&Path>, FileError> {
    let outputs: Vec<&Path> = args
        .out
        .iter()
        .chain(&args.png)
        .map(PathBuf::as_path)
        .collect();
    for output in &outputs {
        refuse_to_overwrite(&args.stations, "the list of stations", Some(output))?;
    }
    if let [table, picture] = outputs[..]
        && resolved(table) == resolved(picture)
    {
        let cause = "--out and --png name the same file; choose another name";
        return Err(FileError::new(picture, cause));
    }
    Ok(outputs)
}

/// The path of a file with no links or `..` in it. The file need not exist yet.
fn resolved(file: &Path) -> PathBuf {
    let in_resolved_folder = || {
        let folder = std::path::absolute(file)
            .ok()?
            .parent()?
            .canonicalize()
            .ok()?;
        Some(folder.join(file.file_name()?))
    };
    let path = file.canonicalize().ok().or_else(in_resolved_folder);
    path.unwrap_or_else(|| file.into())
}

fn write_file(
    stations: &StationList,
    matrix: &Matrix,
    value: TripValue,
    file: &Path,
) -> io::Result<()> {
    let out = File::create(file)?;
    if has_extension(file, &["json"]) {
        stations.write_json(matrix, out)
    } else {
        stations.write_csv(matrix, value, out)
    }
}

fn draw_stations(inputs: &Inputs, stations: &StationList, matrix: &Matrix) -> Picture {
    let points: Vec<Point> = stations.goals.iter().map(|goal| goal.point).collect();
    let mut picture = Picture::new(&inputs.costmap, inputs.row_order, &points);
    for (index, (name, &goal)) in stations.names.iter().zip(&stations.goals).enumerate() {
        let kind = if is_cut_off(matrix, index) {
            PlaceKind::CutOffStation
        } else {
            PlaceKind::Station
        };
        picture.draw_place(kind, goal, &picture.readable_name(name, index + 1));
    }
    picture
}

/// Whether there are other stations, and no path leads from this one to any of them or back.
fn is_cut_off(matrix: &Matrix, station: usize) -> bool {
    let has_path = |start: usize, goal: usize| matrix.rows[start][goal].cost.is_finite();
    let mut others = (0..matrix.rows.len()).filter(|&other| other != station);
    matrix.rows.len() > 1
        && !others.any(|other| has_path(station, other) || has_path(other, station))
}
