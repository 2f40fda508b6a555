//! The grid of a costmap whose size comes from the parameters and not from a map.

use crate::grid::{Geometry, MapError, Pose};
use crate::params::error::ParamError;
use crate::params::params::Params;
use crate::params::table::AreaSettings;

impl AreaSettings {
    /// A grid with the size and the resolution that the parameters give.
    pub(crate) fn grid_at(&self, left: f64, bottom: f64) -> Result<Geometry, MapError> {
        let width = (self.width / self.resolution).round() as usize;
        let height = (self.height / self.resolution).round() as usize;
        let origin = Pose::new(left, bottom, 0.0);
        Geometry::new(width, height, self.resolution as f32, origin)
    }
}

impl Params {
    /// Checks the size of a rolling window, or of a costmap that has no static layer.
    pub(crate) fn check_area(&self) -> Result<(), ParamError> {
        let area = self.area();
        let takes_size_from_map = !area.rolling_window && !self.layer_config().maps.is_empty();
        match area.grid_at(0.0, 0.0) {
            Err(error) if !takes_size_from_map => Err(ParamError::Unfit {
                name: "resolution",
                cause: format!(
                    "{} does not suit a width of {} m and a height of {} m: {error}",
                    area.resolution, area.width, area.height
                ),
            }),
            _ => Ok(()),
        }
    }
}
