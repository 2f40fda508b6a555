//! Settings and a costmap for a program with no ROS, where whatever is refused is an error.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::SettingsReader;
use crate::config::{Level, Settings};
use crate::costmap::{Costmap, LayeredCostmap, MaskSource, OCCUPIED};
use crate::formats::FileError;
use crate::grid::{OccupancyMap, Point};
use crate::params::{FilterKind, Params};

/// A Moving AI map is for a point robot, whatever a parameter file says.
const POINT_ROBOT: [&str; 4] = [
    "robot_radius:=0",
    "footprint:=[]",
    "footprint_padding:=0",
    "inflation_radius:=0",
];

impl Params {
    /// Reads a ROS parameter file, and any `nav2_params_file` that it names. `keepout_file` and
    /// `zones_file` are read later, by [`Costmap::new`] or by a [`Site`](crate::Site).
    ///
    /// # Errors
    /// If the file cannot be read, a value is refused, an enabled layer is not supported, or the
    /// name of a parameter for the robot's size or zones is misspelt. Other unknown names are
    /// ignored, because several nodes may share a file.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, FileError> {
        let settings = Settings::offline(&[file.as_ref().into()], [], false);
        if let Some(cause) = settings.offline_error() {
            // `FileError` adds the file's name, so it is removed from the cause.
            let prefix = format!("{}: ", file.as_ref().display());
            return Err(FileError::new(
                file.as_ref(),
                cause.trim_start_matches(&prefix),
            ));
        }
        Ok(settings.params)
    }

    /// With no ROS, a keepout filter gets no mask, so `keepout_file` must supply it. Returns the
    /// cause for a refusal if it does not.
    fn missing_keepout_file(&self) -> Option<String> {
        if !self.node().keepout_file.is_empty() {
            return None;
        }
        let mut filters = self.layer_config().filters.iter();
        let filter = filters.find(|filter| {
            filter.kind == FilterKind::Keepout && filter.enabled && !filter.is_optional
        })?;
        Some(format!(
            "the keepout filter {name} is enabled, but with no ROS it gets no mask; give the mask \
             as keepout_file, or set {name}.enabled to false",
            name = filter.name
        ))
    }
}

impl Costmap {
    /// Inflates the obstacles of `map`, in time linear in its cells.
    ///
    /// The robot's size and the inflation are fixed here. A plan on this costmap is for that robot,
    /// whatever size its own `params` give, so make a new costmap when the size changes.
    ///
    /// It reads the `keepout_file` and the `zones_file` that `params` name. If one cannot be used,
    /// every cell is lethal, and every plan fails with the cause. A [`Site`](crate::Site) returns
    /// that error at once.
    pub fn new(map: &OccupancyMap, params: &Params) -> Self {
        let layered = Settings::with_zones(params)
            .map(|settings| settings.layered_costmap(Arc::new(map.clone())));
        Self::from_layers(map, layered)
    }

    /// Like [`new`](Self::new), with the obstacles of `keepout` added. The mask may have another
    /// size, resolution and origin than the map.
    pub fn with_keepout(map: &OccupancyMap, keepout: &OccupancyMap, params: &Params) -> Self {
        let layered = Settings::with_files_of_zones(params).map(|settings| {
            let mut layered = settings.layered_costmap(Arc::new(map.clone()));
            layered.set_mask(MaskSource::Argument, Some(Arc::new(keepout.clone())));
            layered
        });
        Self::from_layers(map, layered)
    }

    fn from_layers(map: &OccupancyMap, layered: Result<LayeredCostmap, FileError>) -> Self {
        match layered {
            Ok(layered) => layered.into_costmap(),
            Err(error) => {
                let walls = OccupancyMap::new(*map.geometry(), vec![OCCUPIED; map.data().len()])
                    .expect("the data has the size of the map's own");
                let mut costmap =
                    LayeredCostmap::with_single_map(Arc::new(walls), &Params::default())
                        .into_costmap();
                costmap.settings_error = Some(error.to_string());
                costmap
            }
        }
    }
}

impl Settings {
    /// Like `with_files_of_zones`, but a keepout filter that has no mask is an error too.
    pub(crate) fn with_zones(params: &Params) -> Result<Self, FileError> {
        match params.missing_keepout_file() {
            Some(cause) => Err(FileError::new(Path::new("keepout_file"), cause)),
            None => Self::with_files_of_zones(params),
        }
    }

    /// Settings with the keepout mask and the zones that `params` name.
    fn with_files_of_zones(params: &Params) -> Result<Self, FileError> {
        let mut settings = Self::from(params.clone());
        settings.given = vec!["keepout_file".into(), "zones_file".into()];
        settings.load_keepout_and_zones()?;
        Ok(settings)
    }

    /// Reads the parameter files, and then the assignments of the form `name:=value`. With
    /// `point_robot`, the robot's size in the files is replaced by zero.
    pub(crate) fn offline<'a>(
        files: &[PathBuf],
        assignments: impl IntoIterator<Item = &'a str>,
        point_robot: bool,
    ) -> Self {
        let mut reader = SettingsReader::for_node(None, "astar_planner");
        for file in files {
            reader.add_file(file);
        }
        if point_robot {
            for assignment in POINT_ROBOT {
                reader.add_assignment(assignment);
            }
        }
        for assignment in assignments {
            reader.add_assignment(assignment);
        }
        reader.finish()
    }

    /// Why a program with no ROS must not plan with these settings, or `None` if it may. The
    /// command line, Python and `Params::load` all follow this one rule.
    ///
    /// Such a program cannot wait for a value to be corrected, as the node does. So every refused
    /// value is an error, and so is anything unsupported that could let the robot hit something.
    pub(crate) fn offline_error(&self) -> Option<String> {
        if let Some(error) = self.errors.first() {
            return Some(error.cause.clone());
        }
        if let Some(cause) = self.params.missing_keepout_file() {
            return Some(cause);
        }
        let (_, cause) = self
            .unsupported
            .iter()
            .find(|(level, _)| *level == Level::Error)?;
        Some(cause.clone())
    }

    /// A costmap builder for `map`, with the keepout mask and the zones that
    /// `load_keepout_and_zones` has read.
    pub(crate) fn layered_costmap(&self, map: Arc<OccupancyMap>) -> LayeredCostmap {
        let mut layered = LayeredCostmap::with_single_map(map, &self.params);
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
