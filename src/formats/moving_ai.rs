//! Reads the maps (`.map`) and scenarios (`.scen`) of the Moving AI pathfinding benchmarks.
//!
//! Cells are taken to be 1 m wide, and y counts rows from the top of the file.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::map_image::{OCCUPANCY_FREE, OCCUPANCY_OCCUPIED};
use super::open_text;
use super::queries::{OptimalCost, Query};
use crate::grid::{Geometry, OccupancyMap, Point, Pose};

const RESOLUTION_M: f32 = 1.0;

// These three limits stop a malformed or endless file from being read without bound.
/// The longest header that is read.
const MAX_HEADER_BYTES: u64 = 4096;
/// The bytes allowed in each row in addition to its cells, for the line end and spaces.
const EXTRA_BYTES_PER_ROW: usize = 8;
/// The bytes allowed in addition to all the rows, for blank lines.
const EXTRA_BYTES_PER_MAP: u64 = 4096;

/// Reads a `.map` file: a header, and then one line for each row, with one character per cell.
pub(super) fn read_map(file: &Path) -> Result<OccupancyMap, String> {
    let mut reader = BufReader::new(open_text(file).map_err(|error| error.to_string())?);
    let geometry = read_header(reader.by_ref().take(MAX_HEADER_BYTES))?;
    let width = geometry.width();
    let height = geometry.height();

    let max_bytes = ((width + EXTRA_BYTES_PER_ROW) * height) as u64 + EXTRA_BYTES_PER_MAP;
    let cells = read_cells(reader.take(max_bytes), width)?;
    let rows = cells.len() / width;
    OccupancyMap::new(geometry, cells)
        .map_err(|_| format!("the map has {rows} rows, but height is {height}"))
}

/// Reads up to and including the line `map`, which ends the header.
fn read_header(header: impl BufRead) -> Result<Geometry, String> {
    let mut width = None;
    let mut height = None;
    for line in header.lines() {
        let line = line.map_err(|error| error.to_string())?.to_lowercase();
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["width", number] => width = number.parse().ok(),
            ["height", number] => height = number.parse().ok(),
            ["map"] => break,
            _ => {}
        }
    }
    let (Some(width), Some(height)) = (width, height) else {
        return Err("the header needs the lines `height N`, `width N` and `map`".into());
    };
    Geometry::new(width, height, RESOLUTION_M, Pose::default()).map_err(|error| error.to_string())
}

/// Reads the rows below the header, and returns each cell's occupancy. Blank lines are skipped.
fn read_cells(rows: impl BufRead, width: usize) -> Result<Vec<i8>, String> {
    let mut cells = Vec::new();
    for line in rows.lines() {
        let line = line.map_err(|error| error.to_string())?;
        let symbols = line.trim();
        let row = cells.len() / width;
        let count = symbols.chars().count();
        if count != 0 && count != width {
            return Err(format!(
                "map row {row} has {count} cells, but width is {width}"
            ));
        }
        for symbol in symbols.chars() {
            let occupancy = match symbol {
                // Ground (`.` and `G`) and swamp.
                '.' | 'G' | 'S' => OCCUPANCY_FREE,
                // Out of bounds (`@` and `O`), trees and water.
                '@' | 'O' | 'T' | 'W' => OCCUPANCY_OCCUPIED,
                _ => {
                    return Err(format!(
                        "map row {row} has {symbol:?}, which is none of . G S @ O T W"
                    ));
                }
            };
            cells.push(occupancy);
        }
    }
    Ok(cells)
}

/// Parses a `.scen` file, which has a `version` line and then one query on each line.
pub(super) fn parse_scenarios(text: &str) -> Result<Vec<Query>, String> {
    let mut queries = Vec::new();
    for (line_number, line) in (1..).zip(text.lines()) {
        let line = line.trim();
        if line.is_empty() || line.to_lowercase().starts_with("version") {
            continue;
        }
        let query = parse_scenario(line, line_number).ok_or_else(|| {
            format!("line {line_number}: expected bucket, map, width, height, start x and y, goal x and y, and length")
        })?;
        queries.push(query);
    }
    Ok(queries)
}

/// Parses one line of a `.scen` file. `None` if the line is malformed.
fn parse_scenario(line: &str, line_number: usize) -> Option<Query> {
    let fields: Vec<&str> = line.split_whitespace().collect();
    // The unused fields are the bucket, the map's name, its width and its height. The other fields
    // are counted from the end of the line, because the map's name may contain spaces.
    let [_, _, .., _, _, start_x, start_y, goal_x, goal_y, length] = fields[..] else {
        return None;
    };
    let cell_centre = |index: &str| Some(f64::from(index.parse::<u32>().ok()?) + 0.5);
    Some(Query {
        start: Point::new(cell_centre(start_x)?, cell_centre(start_y)?),
        goal: Point::new(cell_centre(goal_x)?, cell_centre(goal_y)?),
        start_yaw: None,
        goal_yaw: None,
        optimal_cost: Some(OptimalCost::parse(length)?),
        line: line_number,
    })
}
