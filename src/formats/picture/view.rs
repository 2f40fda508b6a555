//! Chooses the area that a picture shows and its scale, and converts between metres and pixels.
//!
//! The picture's axes are those of the map's frame. So a map with a rotated origin appears rotated,
//! and coordinates can be read straight off the axes.

use nalgebra::Vector2;

use super::canvas::Position;
use crate::formats::RowOrder;
use crate::grid::{Geometry, GridPoint, Point};

/// A small map is enlarged by a whole factor, until its longer side has up to this many pixels.
const TARGET_SIDE_PX: f64 = 1200.0;
/// A map with more cells than this along a side is reduced to this many pixels.
const MAX_SIDE_PX: f64 = 3600.0;
// These two are multiplied by the magnification.
const MIN_SIDE_PX: f64 = 100.0;
const PADDING_PX: f64 = 10.0;

pub(super) struct View {
    /// The point of the map's frame that is at the top left corner.
    top_left: Point,
    /// The pixels per metre along each axis. It is negative for a y axis that points up.
    scale: Vector2<f64>,
    pub width_px: usize,
    pub height_px: usize,
    /// How much larger than normal lines and text are, so that large pictures look like small ones.
    pub magnification: f64,
}

impl View {
    /// Shows the whole map, and those of `places` that are at most the map's size away from it.
    pub fn new(geometry: &Geometry, order: RowOrder, places: &[Point]) -> Self {
        let (low, high) = shown_area(geometry, places);
        let longer_side_cells = ((high - low).max() / geometry.resolution()).round();
        let pixels_per_cell = if longer_side_cells <= MAX_SIDE_PX {
            (TARGET_SIDE_PX / longer_side_cells).floor().max(1.0)
        } else {
            MAX_SIDE_PX / longer_side_cells
        };
        let pixels_per_metre = pixels_per_cell / geometry.resolution();
        let area_px = ((high - low) * pixels_per_metre).map(f64::round);
        let magnification = (area_px.max() / TARGET_SIDE_PX).max(1.0);
        let padding_px = area_px.map(|side_px| {
            let shortfall_px = MIN_SIDE_PX * magnification - side_px;
            (shortfall_px / 2.0).max(PADDING_PX * magnification).round()
        });
        let size_px = area_px + 2.0 * padding_px;
        let padding_m = padding_px / pixels_per_metre;
        let (top, y_scale) = match order {
            RowOrder::BottomUp => (high.y + padding_m.y, -pixels_per_metre),
            RowOrder::TopDown => (low.y - padding_m.y, pixels_per_metre),
        };
        Self {
            top_left: Point::new(low.x - padding_m.x, top),
            scale: Vector2::new(pixels_per_metre, y_scale),
            width_px: size_px.x as usize,
            height_px: size_px.y as usize,
            magnification,
        }
    }

    pub fn pixels_per_metre(&self) -> f64 {
        self.scale.x
    }

    pub fn position_of(&self, point: Point) -> Position {
        Position::new(
            (point.x - self.top_left.x) * self.scale.x,
            (point.y - self.top_left.y) * self.scale.y,
        )
    }

    pub fn point_at(&self, position: Position) -> Point {
        Point::new(
            self.top_left.x + position.x / self.scale.x,
            self.top_left.y + position.y / self.scale.y,
        )
    }

    /// The unit vector in the picture that points along a heading.
    pub fn direction_of(&self, yaw: f64) -> Vector2<f64> {
        Vector2::new(yaw.cos(), yaw.sin() * self.scale.y.signum())
    }

    /// The centre of every pixel.
    pub fn pixel_centres(&self) -> impl Iterator<Item = Position> + use<> {
        let width_px = self.width_px;
        (0..self.height_px).flat_map(move |y| {
            (0..width_px).map(move |x| Position::new(x as f64 + 0.5, y as f64 + 0.5))
        })
    }
}

/// The lowest and the highest coordinates to show, in metres.
fn shown_area(geometry: &Geometry, places: &[Point]) -> (Vector2<f64>, Vector2<f64>) {
    /// The room around a place outside the map, as a fraction of the map's longer side.
    const ROOM_FRACTION: f64 = 0.03;
    let width = geometry.width() as f64;
    let height = geometry.height() as f64;
    let corners = [(0.0, 0.0), (width, 0.0), (0.0, height), (width, height)].map(|(x, y)| {
        let corner = geometry.world_point(GridPoint::new(x, y));
        Vector2::new(corner.x, corner.y)
    });
    let map_low = corners.iter().fold(corners[0], |low, next| low.inf(next));
    let map_high = corners.iter().fold(corners[0], |high, next| high.sup(next));
    let map_size_m = (map_high - map_low).max();

    let mut low = map_low;
    let mut high = map_high;
    for place in places {
        let place = Vector2::new(place.x, place.y);
        let distance_m = (place - place.sup(&map_low).inf(&map_high)).norm();
        if distance_m > 0.0 && distance_m <= map_size_m {
            low = low.inf(&place.add_scalar(-ROOM_FRACTION * map_size_m));
            high = high.sup(&place.add_scalar(ROOM_FRACTION * map_size_m));
        }
    }
    (low, high)
}
