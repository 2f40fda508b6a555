//! Fits RViz's view to a map. The markers take their sizes from the same fit, so that they can be
//! read while the whole map is in view.

use crate::grid::{Geometry, GridPoint, Point};

/// The part of the window of config/planner.rviz that shows the map, less a small margin.
const VIEW_WIDTH_PX: f64 = 860.0;
const VIEW_HEIGHT_PX: f64 = 680.0;
/// This much of the view's height is kept free above the map, for the status.
const STATUS_HEIGHT_PX: f64 = 110.0;
/// The scale of config/planner.rviz, which is used while there is no map.
const DEFAULT_PIXELS_PER_METRE: f64 = 50.0;

/// The settings of RViz's top-down view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FittedView {
    /// The point in the middle of the view.
    pub centre: Point,
    pub pixels_per_metre: f64,
    /// The middle of the space that is kept free for the status.
    pub(super) status_position: Point,
}

impl FittedView {
    /// The view that shows all of a map, even if its origin is rotated.
    pub fn of(geometry: &Geometry) -> Self {
        let width = geometry.width() as f64;
        let height = geometry.height() as f64;
        let corners = [[0.0, 0.0], [width, 0.0], [0.0, height], [width, height]]
            .map(|corner| geometry.world_point(GridPoint::from(corner)));
        let extent = |coordinate: fn(Point) -> f64| {
            let values = corners.map(coordinate);
            let low = values.into_iter().fold(f64::INFINITY, f64::min);
            let high = values.into_iter().fold(f64::NEG_INFINITY, f64::max);
            low..high
        };
        let x = extent(|corner| corner.x);
        let y = extent(|corner| corner.y);

        let pixels_per_metre = f64::min(
            VIEW_WIDTH_PX / (x.end - x.start),
            (VIEW_HEIGHT_PX - STATUS_HEIGHT_PX) / (y.end - y.start),
        );
        let half_status_m = STATUS_HEIGHT_PX / 2.0 / pixels_per_metre;
        let middle_x = x.start.midpoint(x.end);
        Self {
            centre: Point::new(middle_x, y.start.midpoint(y.end) + half_status_m),
            pixels_per_metre,
            status_position: Point::new(middle_x, y.end + half_status_m),
        }
    }

    /// For a map that RViz has not been fitted to. Markers at this scale are at most twice too large
    /// in RViz's first view, and can still be seen when the user zooms out.
    pub(super) fn near_default_scale(self) -> Self {
        let most = DEFAULT_PIXELS_PER_METRE;
        Self {
            pixels_per_metre: self.pixels_per_metre.clamp(most / 2.0, most),
            ..self
        }
    }

    /// The length in metres that takes up this many pixels.
    pub(super) fn metres(self, pixels: f64) -> f64 {
        pixels / self.pixels_per_metre
    }
}

impl Default for FittedView {
    fn default() -> Self {
        Self {
            centre: Point::default(),
            pixels_per_metre: DEFAULT_PIXELS_PER_METRE,
            status_position: Point::default(),
        }
    }
}
