//! Loads the map and the settings for a command, builds the costmap, and prints any warnings.

use std::path::Path;
use std::time::{Duration, Instant};

use super::args::CommonArgs;
use super::error::Error;
use crate::config::{Level, Settings};
use crate::formats::{RowOrder, degrees_warning, expand_home};
use crate::planner::path_checker_for;
use crate::{Costmap, FileError, Goal, MapFile, Params, Value};

pub(super) struct Inputs {
    pub params: Params,
    pub costmap: Costmap,
    /// With this order, an image has the same orientation as the map's file.
    pub row_order: RowOrder,
    pub load_time: Duration,
    pub inflate_time: Duration,
}

/// `outputs` are the files that the command will write. With `allow_outside_map`,
/// the costmap grows to include the starts and the goals.
pub(super) fn load(
    args: &CommonArgs,
    outputs: &[&Path],
    starts: &[Goal],
    goals: &[Goal],
) -> Result<Inputs, Error> {
    let began = Instant::now();
    let map_file = MapFile::load(&args.map)?;
    let is_moving_ai = map_file.image.is_none();
    let settings = load_settings(args, is_moving_ai)?;
    for output in outputs {
        refuse_to_overwrite_inputs(args, &map_file, &settings.params, output)?;
    }
    let load_time = began.elapsed();

    let points = starts.iter().chain(goals).map(|goal| goal.point).collect();
    let costmap = settings.costmap(map_file.map.into(), points);
    let inflate_time = began.elapsed().saturating_sub(load_time);

    let mut warnings = map_file.warnings;
    warnings.extend(costmap.warning_on_zones());
    warnings.extend(warning_on_headings(&settings.params, starts, goals));
    for warning in warnings {
        eprintln!("warning: {warning}");
    }
    Ok(Inputs {
        params: settings.params,
        costmap,
        row_order: if is_moving_ai {
            RowOrder::TopDown
        } else {
            RowOrder::BottomUp
        },
        load_time,
        inflate_time,
    })
}

/// Warns of a yaw that looks like degrees, or of a start that has no yaw although that matters.
fn warning_on_headings(params: &Params, starts: &[Goal], goals: &[Goal]) -> Option<String> {
    let mut headings = starts.iter().chain(goals).filter_map(|goal| goal.heading);
    if let Some(warning) = headings.find_map(degrees_warning) {
        return Some(format!("a yaw {warning}"));
    }
    if !path_checker_for(params.planner(), params.robot_shape()).uses_heading() {
        return None;
    }
    let start = starts.iter().find(|start| start.heading.is_none())?.point;
    Some(format!(
        "the start {start} has no yaw, so the robot faces along x there"
    ))
}

/// Returns an error if `output` is one of the files that `load` reads.
fn refuse_to_overwrite_inputs(
    args: &CommonArgs,
    map_file: &MapFile,
    params: &Params,
    output: &Path,
) -> Result<(), FileError> {
    if !output.exists() {
        return Ok(());
    }
    let output = Some(output);
    refuse_to_overwrite(&args.map, "the map", output)?;
    if let Some(image) = &map_file.image {
        refuse_to_overwrite(image, "the map's own image", output)?;
    }
    for file in &args.params_file {
        refuse_to_overwrite(file, "a parameter file", output)?;
    }
    for (parameter, description) in [
        ("zones_file", "the zones file"),
        ("keepout_file", "the keepout mask"),
        ("nav2_params_file", "a parameter file"),
    ] {
        if let Some(Value::Text(file)) = params.get(parameter) {
            refuse_to_overwrite(Path::new(&file), description, output)?;
        }
    }
    // The settings do not keep the name of the mask's image, so the mask is read again.
    let keepout_file = &params.node().keepout_file;
    if !keepout_file.is_empty()
        && let Some(image) = MapFile::load(keepout_file)?.image
    {
        refuse_to_overwrite(&image, "the keepout mask's image", output)?;
    }
    Ok(())
}

/// Returns an error if `output` is the same file as `input`. `description` says what that file is.
pub(super) fn refuse_to_overwrite(
    input: &Path,
    description: &str,
    output: Option<&Path>,
) -> Result<(), FileError> {
    if let Some(output) = output
        && let (Ok(input_path), Ok(output_path)) =
            (expand_home(input).canonicalize(), output.canonicalize())
        && input_path == output_path
    {
        let cause = format!("this is {description}; choose another name");
        return Err(FileError::new(output, cause));
    }
    Ok(())
}

fn load_settings(args: &CommonArgs, point_robot: bool) -> Result<Settings, Error> {
    let mut assignments = args.param.clone();
    if let Some(file) = &args.zones {
        if assignments
            .iter()
            .any(|text| text.starts_with("zones_file:="))
        {
            let cause = "--zones and -p zones_file are the same setting; give one file";
            return Err(Error::Parameters(cause.into()));
        }
        assignments.push(format!("zones_file:={file}"));
    }
    let assignments = assignments.iter().map(String::as_str);
    let mut settings = Settings::offline(&args.params_file, assignments, point_robot);
    // The files are read first, so that their warnings are among the notes.
    let zones_result = settings.load_keepout_and_zones();
    let error = settings.offline_error();
    for (level, note) in settings.notes.iter().chain(&settings.unsupported) {
        let is_repeated_by_error = error.as_ref().is_some_and(|error| error.starts_with(note));
        if !is_repeated_by_error {
            let prefix = if *level == Level::Info {
                ""
            } else {
                "warning: "
            };
            eprintln!("{prefix}{note}");
        }
    }
    if let Some(cause) = error {
        return Err(Error::Parameters(cause));
    }
    zones_result?;
    Ok(settings)
}
