//! Lists of starts and goals.

use std::path::Path;

use super::csv_table::parse_table;
use super::query::{Optimum, Query, finite};
use super::{FileError, has_extension, moving_ai, read_text};
use crate::grid::Point;

const MAX_BYTES: u64 = 64 << 20;

/// Reads a CSV file, or a Moving AI `.scen`.
///
/// # Errors
/// If the file is missing, malformed, empty or over 64 MiB.
pub fn read_queries(file: &Path) -> Result<Vec<Query>, FileError> {
    let parse = if has_extension(file, &["scen"]) {
        moving_ai::parse_scenarios
    } else {
        parse_csv
    };
    match read_text(file, MAX_BYTES).and_then(|text| parse(&text)) {
        Ok(queries) if queries.is_empty() => {
            Err(FileError::new(file, "there are no queries in it"))
        }
        queries => queries.map_err(|cause| FileError::new(file, cause)),
    }
}

fn parse_csv(text: &str) -> Result<Vec<Query>, String> {
    parse_table(
        text,
        (
            &["start_x", "start_y", "goal_x", "goal_y"],
            &["start_yaw", "goal_yaw", "optimal_cost"],
        ),
        |row| {
            Ok(Query {
                start: Point::new(row.number("start_x")?, row.number("start_y")?),
                goal: Point::new(row.number("goal_x")?, row.number("goal_y")?),
                start_yaw: row.optional("start_yaw", finite)?,
                goal_yaw: row.optional("goal_yaw", finite)?,
                optimum: row.optional("optimal_cost", Optimum::parse)?,
                line: row.line,
            })
        },
    )
}
