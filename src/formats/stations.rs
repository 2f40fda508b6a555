//! Lists of stations, and the travel costs between them.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use super::csv_table::parse_table;
use super::query::finite;
use super::text::check_name;
use super::{FileError, read_text};
use crate::grid::Point;
use crate::planner::{Goal, MAX_STATIONS, Matrix, Trip};

const MAX_BYTES: u64 = 1 << 20;

pub(crate) struct Stations {
    pub names: Vec<String>,
    pub places: Vec<Goal>,
}

impl Stations {
    pub fn load(file: &Path) -> Result<Self, FileError> {
        read_text(file, MAX_BYTES)
            .and_then(|text| Self::parse(&text))
            .map_err(|cause| FileError::new(file, cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut lines = HashMap::new();
        let stations = parse_table(text, (&["name", "x", "y"], &["yaw"]), |row| {
            let name = row.text("name");
            check_name(name)?;
            if let Some(first) = lines.insert(name.to_string(), row.line) {
                return Err(format!("the name {name:?} is on line {first} too"));
            } else if lines.len() > MAX_STATIONS {
                return Err(format!(
                    "there are more stations than the limit of {MAX_STATIONS}"
                ));
            }
            let (point, heading) = (
                Point::new(row.number("x")?, row.number("y")?),
                row.optional("yaw", finite)?,
            );
            Ok((name.to_string(), Goal { point, heading }))
        })?;
        let (names, places): (Vec<_>, _) = stations.into_iter().unzip();
        if names.is_empty() {
            Err("there are no stations in it".into())
        } else {
            Ok(Self { names, places })
        }
    }

    /// The costs, with a row for each start. Where there is no way the value is empty.
    pub fn write_csv(&self, matrix: &Matrix, out: impl Write) -> io::Result<()> {
        // A spreadsheet would take these for formulas.
        let as_text = |name: &String| {
            format!(
                "{}{name}",
                if name.starts_with(['=', '+', '-', '@']) {
                    "'"
                } else {
                    ""
                }
            )
        };
        let cost = |trip: &Trip| {
            if trip.cost.is_finite() {
                format!("{:.6}", trip.cost)
            } else {
                String::new()
            }
        };
        let mut out = io::BufWriter::new(out);
        let mut write = |fields: Vec<String>| {
            // The CSV writer's own errors hide their kind, and a closed pipe is no fault.
            let mut line = csv::Writer::from_writer(Vec::new());
            line.write_record(fields)?;
            out.write_all(&line.into_inner().map_err(csv::IntoInnerError::into_error)?)
        };
        write(
            ["name".into()]
                .into_iter()
                .chain(self.names.iter().map(as_text))
                .collect(),
        )?;
        for (name, row) in self.names.iter().zip(&matrix.rows) {
            write(
                [as_text(name)]
                    .into_iter()
                    .chain(row.iter().map(cost))
                    .collect(),
            )?;
        }
        out.flush()
    }

    /// JSON writes infinity as null.
    pub fn write_json(&self, matrix: &Matrix, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        write!(out, r#"{{"names":{}"#, serde_json::to_string(&self.names)?)?;
        for (key, is_cost) in [("cost", true), ("length", false)] {
            let value = |trip: &Trip| if is_cost { trip.cost } else { trip.length };
            let rows: Vec<Vec<f64>> = matrix
                .rows
                .iter()
                .map(|row| row.iter().map(value).collect())
                .collect();
            write!(out, r#","{key}":"#)?;
            serde_json::to_writer(&mut out, &rows)?;
        }
        writeln!(out, "}}")?;
        out.flush()
    }
}
