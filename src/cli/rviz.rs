//! `astar-planner rviz`: prints a configuration for RViz whose view is fitted to a map.

use std::io::{self, Write};
use std::path::PathBuf;

use super::args::RvizArgs;
use super::error::Error;
use crate::MapFile;
use crate::config::Settings;
use crate::engine::FittedView;

const CONFIGURATION: &str = include_str!("../../config/planner.rviz");

pub(super) fn run(args: &RvizArgs) -> Result<bool, Error> {
    let view = match map_to_show(args) {
        Some(file) => FittedView::of(MapFile::load(file)?.map.geometry()),
        None => FittedView::default(),
    };
    let mut configuration: serde_yaml::Value =
        serde_yaml::from_str(CONFIGURATION).map_err(io::Error::other)?;
    let current = &mut configuration["Visualization Manager"]["Views"]["Current"];
    current["Scale"] = view.pixels_per_metre.into();
    current["X"] = view.centre.x.into();
    current["Y"] = view.centre.y.into();
    let text = serde_yaml::to_string(&configuration).map_err(io::Error::other)?;
    write!(io::stdout(), "{text}")?;
    Ok(true)
}

/// The map that was given, or else the one that a parameter file names.
fn map_to_show(args: &RvizArgs) -> Option<PathBuf> {
    args.map.clone().or_else(|| {
        let settings = Settings::offline(&args.params_file, std::iter::empty(), false);
        let map_file = &settings.params.node().map_file;
        (!map_file.is_empty()).then(|| map_file.into())
    })
}
