//! What every command starts from.

use std::path::Path;
use std::time::{Duration, Instant};

use super::args::Common;
use super::error::Error;
use crate::config::{Level, Settings};
use crate::formats::as_degrees;
use crate::{Costmap, FileError, Goal, MapFile, Params};

pub(super) struct Loaded {
    pub params: Params,
    pub costmap: Costmap,
    pub top_down: bool,
    pub load_time: Duration,
    pub inflate_time: Duration,
}

/// `out` is the file that the command will write, if it writes one.
pub(super) fn load(
    common: &Common,
    out: Option<&Path>,
    starts: &[Goal],
    goals: &[Goal],
) -> Result<Loaded, Error> {
    let began = Instant::now();
    let file = MapFile::load(&common.map)?;
    file.image
        .iter()
        .try_for_each(|image| spare(image, "the map's own image", out))?;
    let is_moving_ai = file.image.is_none();
    let settings = load_settings(common, is_moving_ai)?;
    spare(&common.map, "the map", out)?;
    spare(
        settings.params.node().zones_file.as_ref(),
        "the zones file",
        out,
    )?;
    common
        .params_file
        .iter()
        .try_for_each(|file| spare(file, "a parameter file", out))?;
    let load_time = began.elapsed();
    let costmap = settings.costmap(
        file.map.into(),
        starts
            .iter()
            .chain(goals)
            .map(|place| place.point)
            .collect(),
    );
    let inflate_time = began.elapsed().saturating_sub(load_time);
    let on_headings = warning_on_headings(&settings.params, starts, goals);
    for warning in file
        .warnings
        .into_iter()
        .chain(costmap.warning_on_zones())
        .chain(on_headings)
    {
        eprintln!("warning: {warning}");
    }
    Ok(Loaded {
        params: settings.params,
        costmap,
        top_down: is_moving_ai,
        load_time,
        inflate_time,
    })
}

fn warning_on_headings(params: &Params, starts: &[Goal], goals: &[Goal]) -> Option<String> {
    let in_degrees = starts
        .iter()
        .chain(goals)
        .find_map(|place| as_degrees(place.heading?));
    let unturned = starts.iter().find(|start| {
        start.heading.is_none() && crate::planner::path_checker_for(params.planner()).uses_heading()
    });
    in_degrees
        .map(|doubt| format!("a yaw {doubt}"))
        .or_else(|| {
            Some(format!(
                "the start {} has no yaw, so the robot faces along x there",
                unturned?.point
            ))
        })
}

/// Refuses to write over an input.
pub(super) fn spare(input: &Path, what: &str, out: Option<&Path>) -> Result<(), FileError> {
    match out.filter(|out| {
        out.canonicalize()
            .is_ok_and(|out| input.canonicalize().ok() == Some(out))
    }) {
        Some(out) => Err(FileError::new(
            out,
            format!("this is {what}; choose another name"),
        )),
        None => Ok(()),
    }
}

fn load_settings(common: &Common, point_robot: bool) -> Result<Settings, Error> {
    if common.zones.is_some()
        && common
            .param
            .iter()
            .any(|assignment| assignment.starts_with("zones_file:="))
    {
        return Err(Error::Parameters(
            "--zones and -p zones_file are the same setting; give one file".into(),
        ));
    }
    let zones = common
        .zones
        .as_ref()
        .map(|file| format!("zones_file:={file}"));
    let assignments = common.param.iter().chain(&zones).map(String::as_str);
    let mut settings = Settings::offline(&common.params_file, assignments, point_robot);
    let zones = settings.load_zones();
    let error = settings.offline_error();
    let is_new =
        |(_, note): &&(Level, String)| error.as_ref().is_none_or(|error| !error.starts_with(note));
    for (level, note) in settings
        .notes
        .iter()
        .chain(&settings.unsupported)
        .filter(is_new)
    {
        eprintln!(
            "{}{note}",
            if *level == Level::Info {
                ""
            } else {
                "warning: "
            }
        );
    }
    match error {
        Some(cause) => Err(Error::Parameters(cause)),
        None => Ok(zones.map(|()| settings)?),
    }
}
