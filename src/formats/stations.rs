//! Reads a CSV file of stations (named places) for the `matrix` command, and writes the travel
//! costs between them as CSV or JSON.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use super::csv_table::{ColumnNames, parse_table};
use super::text::{check_name, parse_finite};
use super::{FileError, read_text};
use crate::grid::Point;
use crate::planner::{Goal, MAX_STATIONS, Matrix, Trip};

/// The size of the largest station file that is read: 1 MiB.
const MAX_FILE_BYTES: u64 = 1 << 20;

const COLUMNS: ColumnNames = ColumnNames {
    required: &["name", "x", "y"],
    optional: &["yaw"],
};

/// Which number of each trip a table has.
#[derive(Clone, Copy)]
pub(crate) enum TripValue {
    Cost,
    Length,
}

impl TripValue {
    fn of(self, trip: &Trip) -> f64 {
        match self {
            Self::Cost => trip.cost,
            Self::Length => trip.length,
        }
    }
}

/// The stations of a file, in the file's order.
pub(crate) struct StationList {
    /// Each station's name. No two are equal.
    pub names: Vec<String>,
    /// Each station's position and optional heading, in the order of `names`.
    pub goals: Vec<Goal>,
}

impl StationList {
    /// Reads a CSV file that has at least one station.
    pub fn load(file: &Path) -> Result<Self, FileError> {
        read_text(file, MAX_FILE_BYTES)
            .and_then(|text| Self::parse(&text))
            .map_err(|cause| FileError::new(file, cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut line_by_name = HashMap::new();
        let stations = parse_table(text, &COLUMNS, |row| {
            let name = row.text("name");
            check_name(name)?;
            if let Some(first_line) = line_by_name.insert(name.to_string(), row.line) {
                return Err(format!("the name \"{name}\" is on line {first_line} too"));
            }
            if line_by_name.len() > MAX_STATIONS {
                return Err(format!(
                    "there are more stations than the limit of {MAX_STATIONS}"
                ));
            }
            let point = Point::new(row.number("x")?, row.number("y")?);
            let heading = row.optional_number("yaw", parse_finite)?;
            Ok((name.to_string(), Goal { point, heading }))
        })?;
        if stations.is_empty() {
            return Err("there are no stations in it".into());
        }
        let (names, goals) = stations.into_iter().unzip();
        Ok(Self { names, goals })
    }

    /// Writes a table with a row for each start and a column for each goal. The value is empty
    /// where there is no path.
    pub fn write_csv(&self, matrix: &Matrix, value: TripValue, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        let mut header = vec!["name".to_string()];
        header.extend(self.names.iter().map(|name| escape_formula(name)));
        write_csv_row(&mut out, &header)?;

        for (name, trips) in self.names.iter().zip(&matrix.rows) {
            let mut row = vec![escape_formula(name)];
            row.extend(trips.iter().map(|trip| format_value(value.of(trip))));
            write_csv_row(&mut out, &row)?;
        }
        out.flush()
    }

    /// Writes one JSON object with the keys `names`, `cost` and `length`. The last two are indexed
    /// by start and then by goal. Where there is no path their value is infinite, which
    /// `serde_json` writes as `null`.
    pub fn write_json(&self, matrix: &Matrix, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        write!(out, r#"{{"names":{}"#, serde_json::to_string(&self.names)?)?;
        write!(out, r#","cost":"#)?;
        serde_json::to_writer(&mut out, &values_of(matrix, TripValue::Cost))?;
        write!(out, r#","length":"#)?;
        serde_json::to_writer(&mut out, &values_of(matrix, TripValue::Length))?;
        writeln!(out, "}}")?;
        out.flush()
    }
}

/// Puts an apostrophe before a name that a spreadsheet would otherwise evaluate as a formula.
fn escape_formula(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@']) {
        format!("'{name}")
    } else {
        name.to_string()
    }
}

/// A cost or a length as a CSV value, which is empty if there is no path.
fn format_value(value: f64) -> String {
    if value.is_finite() {
        format!("{value:.6}")
    } else {
        String::new()
    }
}

/// Formats a row in memory, and then writes it. The CSV writer is not given `out` directly, because
/// its errors hide the `io::ErrorKind`. The caller needs the kind to ignore a closed pipe.
fn write_csv_row(out: &mut impl Write, values: &[String]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(values)?;
    let bytes = writer
        .into_inner()
        .map_err(csv::IntoInnerError::into_error)?;
    out.write_all(&bytes)
}

/// One number from each entry of the matrix, by start and then by goal.
fn values_of(matrix: &Matrix, value: TripValue) -> Vec<Vec<f64>> {
    matrix
        .rows
        .iter()
        .map(|trips| trips.iter().map(|trip| value.of(trip)).collect())
        .collect()
}
