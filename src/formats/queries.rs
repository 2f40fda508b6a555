//! Reads query files, which list starts and goals for the `batch` command and for benchmarks.

use std::path::Path;

use super::csv_table::{ColumnNames, parse_table};
use super::text::parse_finite;
use super::{FileError, has_extension, moving_ai, read_text};
use crate::grid::{Point, Pose};
use crate::planner::Request;

/// The size of the largest query file that is read: 64 MiB.
const MAX_FILE_BYTES: u64 = 64 << 20;

const COLUMNS: ColumnNames = ColumnNames {
    required: &["start_x", "start_y", "goal_x", "goal_y"],
    optional: &["start_yaw", "goal_yaw", "optimal_cost"],
};

/// One row of a query file.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// The position of the start, in metres.
    pub start: Point,
    /// The position of the goal, in metres.
    pub goal: Point,
    /// The heading at the start, in radians. With `None`, the robot faces along the x axis.
    pub start_yaw: Option<f64>,
    /// The heading at the goal, in radians. With `None`, any heading is accepted.
    pub goal_yaw: Option<f64>,
    /// The cost of the best path, if the file gives it.
    pub(crate) optimal_cost: Option<OptimalCost>,
    /// The line of the file that the query is on, counted from 1.
    pub(crate) line: usize,
}

impl Query {
    /// The planning request for this query.
    pub fn request(&self) -> Request<'static> {
        let start = Pose::new(self.start.x, self.start.y, self.start_yaw.unwrap_or(0.0));
        Request::new(start, self.goal).heading(self.goal_yaw)
    }
}

/// The optimal cost that a file gives for a query, and the precision with which it is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OptimalCost {
    pub cost: f64,
    /// The place value of the last digit in the file: 0.01 for `3.14`, and 100 for `1.2e3`.
    last_digit_value: f64,
}

impl OptimalCost {
    /// The fraction by which a planned cost may differ from the optimal cost and still match.
    const RELATIVE_TOLERANCE: f64 = 1e-4;

    /// `None` if the text is not a finite number.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent: f64 = exponent.parse().ok()?;
        let decimal_places = mantissa
            .split_once('.')
            .map_or(0, |(_, decimals)| decimals.len());
        Some(Self {
            cost: parse_finite(text)?,
            last_digit_value: 10f64.powf(exponent - decimal_places as f64),
        })
    }

    /// Whether `cost` equals the optimal cost, within the tolerance plus the file's rounding error.
    pub fn matches(self, cost: f64) -> bool {
        let rounding_error = self.last_digit_value / 2.0;
        (cost - self.cost).abs() <= Self::RELATIVE_TOLERANCE * self.cost + rounding_error
    }
}

/// Reads the queries in a CSV file, or in a Moving AI `.scen` file.
///
/// # Errors
/// If the file is missing, malformed, empty or over 64 MiB.
pub fn read_queries(file: &Path) -> Result<Vec<Query>, FileError> {
    let parse = if has_extension(file, &["scen"]) {
        moving_ai::parse_scenarios
    } else {
        parse_csv
    };
    let queries = read_text(file, MAX_FILE_BYTES)
        .and_then(|text| parse(&text))
        .map_err(|cause| FileError::new(file, cause))?;
    if queries.is_empty() {
        return Err(FileError::new(file, "there are no queries in it"));
    }
    Ok(queries)
}

fn parse_csv(text: &str) -> Result<Vec<Query>, String> {
    parse_table(text, &COLUMNS, |row| {
        Ok(Query {
            start: Point::new(row.number("start_x")?, row.number("start_y")?),
            goal: Point::new(row.number("goal_x")?, row.number("goal_y")?),
            start_yaw: row.optional_number("start_yaw", parse_finite)?,
            goal_yaw: row.optional_number("goal_yaw", parse_finite)?,
            optimal_cost: row.optional_number("optimal_cost", OptimalCost::parse)?,
            line: row.line,
        })
    })
}
