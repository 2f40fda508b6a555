//! Lists of starts and goals.

use std::path::Path;

use super::query::{Optimum, Query, finite};
use super::{FileError, has_extension, moving_ai, read_text};
use crate::grid::Point;

const MAX_BYTES: u64 = 64 << 20;
const COORDINATES: [&str; 4] = ["start_x", "start_y", "goal_x", "goal_y"];
const HEADINGS: [&str; 2] = ["start_yaw", "goal_yaw"];
const OPTIMUM: &str = "optimal_cost";

/// Reads a CSV file, or a Moving AI `.scen`.
///
/// # Errors
/// If the file is missing, malformed, empty or over 64 MiB.
pub fn read_queries(file: &Path) -> Result<Vec<Query>, FileError> {
    let parse = if has_extension(file, &["scen"]) { moving_ai::parse_scenarios } else { parse_csv };
    match read_text(file, MAX_BYTES).and_then(|text| parse(&text)) {
        Ok(queries) if queries.is_empty() => Err(FileError::new(file, "there are no queries in it")),
        queries => queries.map_err(|cause| FileError::new(file, cause)),
    }
}

fn parse_csv(text: &str) -> Result<Vec<Query>, String> {
    // The header is the first row that names the columns, and so it also tells the separator.
    for separator in *b",;\t|" {
        let mut format = csv::ReaderBuilder::new();
        format.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut rows = format.from_reader(text.as_bytes()).into_records().flatten();
        if let Some(header) = rows.by_ref().map(|row| column_names(&row)).find(|names| is_header(names)) {
            if let Some(twice) = COORDINATES
                .iter()
                .chain(&HEADINGS)
                .chain([&OPTIMUM])
                .find(|&name| header.iter().filter(|n| n == name).count() > 1)
            {
                return Err(format!("the header has two columns named {twice}"));
            }
            // A spreadsheet's "#REF!" is no comment.
            let is_query =
                |row: &csv::StringRecord| !row.as_slice().is_empty() && row[0].split(' ').next() != Some("#");
            let mut lines = Lines { text: text.as_bytes(), offset: 0, line: 1 };
            let parse = |row| parse_row(&row, lines.of(&row), &header, separator != b',');
            return rows.filter(is_query).map(parse).collect();
        }
    }
    Err(format!("no header row names the columns {}", COORDINATES.join(", ")))
}

/// Numbers rows as an editor does. The CSV reader's own count lags after a CR or a blank line.
struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl Lines<'_> {
    /// Rows must come in order.
    fn of(&mut self, row: &csv::StringRecord) -> usize {
        let after_last_row = row.position().map_or(0, |position| position.byte() as usize);
        while let [byte, rest @ ..] = &self.text[self.offset..]
            && (self.offset < after_last_row || matches!(byte, b'\r' | b'\n'))
        {
            self.line += usize::from(*byte == b'\n' || *byte == b'\r' && !rest.starts_with(b"\n"));
            self.offset += 1;
        }
        self.line
    }
}

fn column_names(row: &csv::StringRecord) -> Vec<String> {
    row.iter().map(|name| name.trim_matches('"').to_lowercase().replace([' ', '-', '\u{a0}'], "_")).collect()
}

fn is_header(names: &[String]) -> bool {
    COORDINATES.iter().all(|wanted| names.iter().any(|name| name == wanted))
}

fn parse_row(
    row: &csv::StringRecord,
    line: usize,
    header: &[String],
    decimal_comma: bool,
) -> Result<Query, String> {
    if row.iter().skip(header.len()).any(|extra| !extra.is_empty()) {
        return Err(format!("line {line}: there are more values than columns; write decimals with a point"));
    }
    let text =
        |name: &str| header.iter().position(|n| n == name).and_then(|column| row.get(column)).unwrap_or("");
    let plain = |name: &str| {
        let number = text(name).trim_matches('"').replace('\u{2212}', "-");
        if decimal_comma { number.replace(',', ".") } else { number }
    };
    let refuse =
        |name: &str| format!("line {line}: {name} must be a number such as 1.25, not {:?}", text(name));
    let [start_x, start_y, goal_x, goal_y] =
        COORDINATES.map(|name| finite(&plain(name)).ok_or_else(|| refuse(name)));
    let [start_yaw, goal_yaw] = HEADINGS.map(|name| {
        (!text(name).is_empty()).then(|| finite(&plain(name)).ok_or_else(|| refuse(name))).transpose()
    });
    let optimum =
        (!text(OPTIMUM).is_empty()).then(|| Optimum::parse(&plain(OPTIMUM)).ok_or_else(|| refuse(OPTIMUM)));
    Ok(Query {
        start: Point::new(start_x?, start_y?),
        goal: Point::new(goal_x?, goal_y?),
        start_yaw: start_yaw?,
        goal_yaw: goal_yaw?,
        optimum: optimum.transpose()?,
        line,
    })
}
