//! Settings and a costmap for a program with no ROS, where whatever is refused is an error.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::SettingsReader;
use crate::config::{Level, Settings};
use crate::costmap::{Costmap, LayeredCostmap, MaskSource};
use crate::formats::FileError;
use crate::grid::{OccupancyMap, Point};
use crate::params::Params;

/// A Moving AI map is for a point robot, whatever a parameter file says.
const POINT_ROBOT: [&str; 4] = [
    "robot_radius:=0",
    "footprint:=[]",
    "footprint_padding:=0",
    "inflation_radius:=0",
];

impl Params {
    /// Reads a ROS parameter file, and any `nav2_params_file` that it names. Of `keepout_file` and
    /// `zones_file` it keeps the names: a [`Site`](crate::Site) reads those.
    ///
    /// # Errors
    /// If the file cannot be read, a value is refused, an enabled layer is not supported, or the name
    /// of a parameter for the robot's size or zones is misspelt. Other unknown names are left out, since nodes share such files.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, FileError> {
        let settings = Settings::offline(&[file.as_ref().into()], [], false);
        if let Some(cause) = settings.offline_error() {
            // The error names the file already.
            let prefix = format!("{}: ", file.as_ref().display());
            return Err(FileError::new(
                file.as_ref(),
                cause.trim_start_matches(&prefix),
            ));
        }
        Ok(settings.params)
    }
}

impl Settings {
    /// From parameter files, and over those from `name:=value`.
    pub(crate) fn offline<'a>(
        files: &[PathBuf],
        assignments: impl IntoIterator<Item = &'a str>,
        point_robot: bool,
    ) -> Self {
        let mut reader = SettingsReader::for_node(None, "astar_planner");
        files.iter().for_each(|file| reader.add_file(file));
        POINT_ROBOT
            .into_iter()
            .filter(|_| point_robot)
            .chain(assignments)
            .for_each(|assignment| reader.add_assignment(assignment));
        reader.finish()
    }

    /// Why a program with no ROS must not plan with these settings, or `None` if it may. The
    /// command line, Python and `Params::load` all follow this one rule.
    ///
    /// Such a program cannot wait for a value to be corrected, as the node does. So every refused
    /// value is an error, and so is anything unsupported that could let the robot hit something.
    pub(crate) fn offline_error(&self) -> Option<String> {
        if let Some(refusal) = self.errors.first() {
            return Some(refusal.cause.clone());
        }
        let (_, cause) = self
            .unsupported
            .iter()
            .find(|(level, _)| *level == Level::Error)?;
        Some(format!(
            "{cause}; to plan without it, disable its layer (enabled: false) or remove the key"
        ))
    }

    pub(crate) fn load_zones(&mut self) -> Result<(), FileError> {
        ["keepout_file", "zones_file"]
            .into_iter()
            .try_for_each(|name| self.load(name))
    }

    /// A costmap builder for `map`, with the keepout mask and the zones that `load_zones` has read.
    pub(crate) fn layered_costmap(&self, map: Arc<OccupancyMap>) -> LayeredCostmap {
        let mut layered = LayeredCostmap::with_only_map(map, &self.params);
        layered.set_mask(MaskSource::File, self.keepout.clone());
        layered.set_zones(&self.zones);
        layered
    }

    /// The costs of `map`. With `allow_outside_map`, the costmap grows to include `points`.
    pub(crate) fn costmap(&self, map: Arc<OccupancyMap>, points: Vec<Point>) -> Costmap {
        let mut layered = self.layered_costmap(map);
        layered.grow_to_include(points);
        layered.into_costmap()
    }
}
