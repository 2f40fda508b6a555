//! What every command starts from.

use std::path::Path;
use std::time::{Duration, Instant};

use super::args::Common;
use super::error::Error;
use crate::engine::{Level, Settings};
use crate::{Costmap, FileError, MapFile, Params, Point};

pub(super) struct Loaded {
    pub params: Params,
    pub costmap: Costmap,
    pub top_down: bool,
    pub load_time: Duration,
    pub inflate_time: Duration,
}

/// `out` is the file that the command will write, and `places` are its starts and goals.
pub(super) fn load(common: &Common, out: Option<&Path>, places: Vec<Point>) -> Result<Loaded, Error> {
    let began = Instant::now();
    let file = MapFile::load(&common.map)?;
    file.image.iter().try_for_each(|image| spare(image, "the map's own image", out))?;
    let is_moving_ai = file.image.is_none();
    let settings = load_settings(common, is_moving_ai)?;
    spare(&common.map, "the map", out)?;
    spare(settings.params.flat.node.zones_file.as_ref(), "the zones file", out)?;
    common.params_file.iter().try_for_each(|file| spare(file, "a parameter file", out))?;
    let load_time = began.elapsed();
    let costmap = settings.costmap(&file.map, places);
    let inflate_time = began.elapsed().saturating_sub(load_time);
    for warning in file.warnings.into_iter().chain(costmap.warning_on_zones()) {
        eprintln!("warning: {warning}");
    }
    Ok(Loaded { params: settings.params, costmap, top_down: is_moving_ai, load_time, inflate_time })
}

/// Refuses to write over an input.
pub(super) fn spare(input: &Path, what: &str, out: Option<&Path>) -> Result<(), FileError> {
    match out.filter(|out| out.canonicalize().is_ok_and(|out| input.canonicalize().ok() == Some(out))) {
        Some(out) => Err(FileError::new(out, format!("this is {what}; choose another name"))),
        None => Ok(()),
    }
}

fn load_settings(common: &Common, point_robot: bool) -> Result<Settings, Error> {
    let zones = common.zones.as_ref().map(|file| format!("zones_file:={file}"));
    let assignments = common.param.iter().chain(&zones).map(String::as_str);
    let mut settings = Settings::offline(&common.params_file, assignments, point_robot);
    let zones = settings.load_zones();
    for (level, note) in settings.notes.iter().chain(&settings.unsupported) {
        eprintln!("{}{note}", if *level == Level::Info { "" } else { "warning: " });
    }
    match settings.refusals.first() {
        Some(refusal) => Err(Error::Parameters(refusal.cause.clone())),
        None => Ok(zones.map(|()| settings)?),
    }
}
