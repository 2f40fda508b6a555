//! The Moving AI benchmarks' maps and scenarios. Cells are 1 m, and y counts rows from the top.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::query::{Optimum, Query};
use super::{MapFile, open_text};
use crate::grid::{Geometry, OccupancyMap, Point, Pose};

const MAX_HEADER_BYTES: u64 = 4096;

pub(super) fn read_map(file: &Path) -> Result<MapFile, String> {
    let mut reader = BufReader::new(open_text(file).map_err(|e| e.to_string())?);
    let geometry = read_header(reader.by_ref().take(MAX_HEADER_BYTES))?;
    let (width, height) = (geometry.width(), geometry.height());

    // The room to spare is for line ends and blank lines.
    let robot_shape = reader.take(((width + 8) * height) as u64 + MAX_HEADER_BYTES);
    let mut data = Vec::new();
    for line in robot_shape.lines() {
        let line = line.map_err(|e| e.to_string())?;
        let (cells, row) = (line.trim(), data.len() / width);
        if !cells.is_empty() && cells.chars().count() != width {
            return Err(format!(
                "map row {row} has {} cells, but width is {width}",
                cells.chars().count()
            ));
        }
        for line_costs in cells.chars() {
            data.push(match line_costs {
                '.' | 'G' | 'S' => 0,
                '@' | 'O' | 'T' | 'W' => 100,
                _ => {
                    return Err(format!(
                        "map row {row} has {line_costs:?}, which is none of . G S @ O T W"
                    ));
                }
            });
        }
    }
    let rows = data.len() / width;
    let map = OccupancyMap::new(geometry, data)
        .map_err(|_| format!("the map has {rows} rows, but height is {height}"))?;
    Ok(MapFile {
        map,
        warnings: Vec::new(),
        image: None,
    })
}

fn read_header(header: impl BufRead) -> Result<Geometry, String> {
    let (mut width, mut height) = (None, None);
    for line in header.lines() {
        let line = line.map_err(|e| e.to_string())?.to_lowercase();
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["width", number] => width = number.parse().ok(),
            ["height", number] => height = number.parse().ok(),
            ["map"] => break,
            _ => {}
        }
    }
    let (width, height) = width
        .zip(height)
        .ok_or("the header needs the lines `height N`, `width N` and `map`")?;
    Geometry::new(width, height, 1.0, Pose::default()).map_err(|e| e.to_string())
}

pub(super) fn parse_scenarios(text: &str) -> Result<Vec<Query>, String> {
    let is_scenario =
        |line: &str| !line.trim().is_empty() && !line.trim().to_lowercase().starts_with("version");
    let lines = text.lines().zip(1..).filter(|(line, _)| is_scenario(line));
    lines
        .map(|(text, line)| {
            parse_scenario(text, line).ok_or_else(|| {
                format!("line {line}: expected bucket, map, width, height, start x and y, goal x and y, and length")
            })
        })
        .collect()
}

/// Reads from the end, because the map's name may have spaces in it.
fn parse_scenario(text: &str, line: usize) -> Option<Query> {
    let fields: Vec<&str> = text.split_whitespace().collect();
    let [_, _, .., _, _, start_x, start_y, goal_x, goal_y, length] = fields[..] else {
        return None;
    };
    let centre = |index: &str| Some(f64::from(index.parse::<u32>().ok()?) + 0.5);
    Some(Query {
        start: Point::new(centre(start_x)?, centre(start_y)?),
        goal: Point::new(centre(goal_x)?, centre(goal_y)?),
        start_yaw: None,
        goal_yaw: None,
        optimum: Some(Optimum::parse(length)?),
        line,
    })
}
