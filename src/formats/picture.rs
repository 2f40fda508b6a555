//! Draws costmaps, zones and paths, and saves them as image files.

use std::f64::consts::TAU;
use std::path::Path;

use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{GrayImage, ImageFormat, ImageResult, Pixel, Rgb, RgbImage};
use nalgebra::Vector2;

use super::{FileError, has_extension};
use crate::costmap::{Costmap, FREE, INSCRIBED, LETHAL, MAX_NON_OBSTACLE, UNKNOWN, Zone};
use crate::grid::{Cell, Geometry, GridPoint, Point, Pose, normalize_angle};
use crate::params::RobotShape;
use crate::planner::Blocker;

const PATH_COLOUR: Rgb<u8> = Rgb([20, 100, 220]);
const FOOTPRINT_COLOUR: Rgb<u8> = Rgb([120, 160, 225]);
const START_COLOUR: Rgb<u8> = Rgb([20, 150, 80]);
const GOAL_COLOUR: Rgb<u8> = Rgb([215, 40, 60]);
const SEARCHED_COLOUR: Rgb<u8> = Rgb([70, 200, 190]);
/// The colour of the first planned path in the demo's picture.
#[cfg(feature = "ros")]
pub(crate) const FIRST_PATH_COLOUR: Rgb<u8> = Rgb([150, 155, 170]);
/// The colour of the demo's obstacle, which is not on the map.
#[cfg(feature = "ros")]
pub(crate) const OBSTACLE_COLOUR: Rgb<u8> = Rgb([150, 60, 170]);

// The opacities of filled areas, from 0 (invisible) to 1 (the costmap is hidden).
const KEEPOUT_ZONE_OPACITY: f64 = 0.5;
const OTHER_ZONE_OPACITY: f64 = 0.12;
const SEARCHED_OPACITY: f64 = 0.35;

// The widths of lines and the diameters of circles, as multiples of the path's width.
const PATH_WIDTH: f64 = 1.0;
const ZONE_LINE_WIDTH: f64 = 0.5;
const FOOTPRINT_LINE_WIDTH: f64 = 0.4;
const END_FOOTPRINT_LINE_WIDTH: f64 = 0.8;
const END_DOT_DIAMETER: f64 = 4.0;
const BLOCKER_RING_DIAMETER: f64 = 12.0;
const BLOCKER_LINE_WIDTH: f64 = 1.3;

/// The ring around a blocker is drawn as this many overlapping dots.
const BLOCKER_RING_DOTS: i32 = 96;
/// How far the robot moves between two drawn footprints, as a multiple of its circumscribed radius.
const FOOTPRINT_SPACING: f64 = 0.7;
/// A small map is enlarged by a whole factor, until its longer side has up to this many pixels.
const TARGET_SIDE_PX: usize = 1200;

/// Where a costmap's first row goes in an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowOrder {
    /// At the bottom, as for a ROS map.
    BottomUp,
    /// At the top, as for a Moving AI map.
    TopDown,
}

/// Writes a costmap as a grey PGM or PNG file, in which each pixel is one cell's cost.
pub(crate) fn save_costs(costmap: &Costmap, order: RowOrder, file: &Path) -> Result<(), FileError> {
    let rows: Vec<&[u8]> = if order == RowOrder::TopDown {
        costmap.rows().collect()
    } else {
        costmap.rows().rev().collect()
    };
    let width = rows[0].len() as u32;
    let height = rows.len() as u32;
    let image = GrayImage::from_raw(width, height, rows.concat()).unwrap_or_default();
    let result = if has_extension(file, &["pgm"]) {
        save_binary_pgm(&image, file)
    } else if has_extension(file, &["png"]) {
        image.save_with_format(file, ImageFormat::Png)
    } else {
        return Err(FileError::new(file, "the name must end in .pgm or .png"));
    };
    result.map_err(|cause| FileError::new(file, cause))
}

fn save_binary_pgm(image: &GrayImage, file: &Path) -> ImageResult<()> {
    let mut bytes = Vec::new();
    let subtype = PnmSubtype::Graymap(SampleEncoding::Binary);
    image.write_with_encoder(PnmEncoder::new(&mut bytes).with_subtype(subtype))?;
    std::fs::write(file, bytes)?;
    Ok(())
}

/// A colour picture of a costmap, on which paths and other things can be drawn.
pub(crate) struct Picture {
    /// The image's rows are in the same order as the costmap's rows.
    image: RgbImage,
    geometry: Geometry,
    /// The length of a cell's side, in pixels.
    pixels_per_cell: u32,
}

impl Picture {
    /// Draws a costmap and its zones.
    pub fn from_costmap(costmap: &Costmap) -> Self {
        let geometry = *costmap.geometry();
        let longer_side_cells = geometry.width().max(geometry.height());
        let pixels_per_cell = (TARGET_SIDE_PX / longer_side_cells).max(1) as u32;
        let width_px = geometry.width() as u32 * pixels_per_cell;
        let height_px = geometry.height() as u32 * pixels_per_cell;
        let image = RgbImage::from_fn(width_px, height_px, |x, y| {
            let cell = Cell::new((x / pixels_per_cell) as i32, (y / pixels_per_cell) as i32);
            colour_of_cost(costmap.cost(cell))
        });
        let mut picture = Self {
            image,
            geometry,
            pixels_per_cell,
        };
        for zone in costmap.zones().iter() {
            picture.draw_zone(zone);
        }
        picture
    }

    /// Fills a zone, and draws its border. A one-way zone also gets arrowheads.
    fn draw_zone(&mut self, zone: &Zone) {
        let colour = Rgb(zone.colour());
        let opacity = if zone.keepout {
            KEEPOUT_ZONE_OPACITY
        } else {
            OTHER_ZONE_OPACITY
        };
        self.tint_cells(zone.cells(&self.geometry), colour, opacity);
        for polyline in zone.polylines() {
            self.draw_polyline(polyline, ZONE_LINE_WIDTH, colour);
        }
    }

    /// Draws a ring around the place that blocks the path. The place itself stays visible.
    pub fn draw_blocker(&mut self, blocker: &Blocker) {
        let centre = self.to_pixels(blocker.place);
        let radius_px = BLOCKER_RING_DIAMETER * self.half_path_width_px();
        for index in 0..BLOCKER_RING_DOTS {
            let angle = TAU * f64::from(index) / f64::from(BLOCKER_RING_DOTS);
            let dot = centre + Vector2::new(angle.cos(), angle.sin()) * radius_px;
            self.draw_dot(dot, BLOCKER_LINE_WIDTH, Rgb(Blocker::COLOUR));
        }
    }

    /// Tints the cells that a search reached. A cell that is listed twice is tinted once.
    pub fn tint_searched(&mut self, mut cells: Vec<Cell>) {
        cells.sort_unstable();
        cells.dedup();
        self.tint_cells(cells, SEARCHED_COLOUR, SEARCHED_OPACITY);
    }

    /// Blends a colour over whole cells, with an opacity from 0 to 1.
    pub fn tint_cells(
        &mut self,
        cells: impl IntoIterator<Item = Cell>,
        colour: Rgb<u8>,
        opacity: f64,
    ) {
        let side_px = self.pixels_per_cell;
        for cell in cells {
            let first_x = cell.x as u32 * side_px;
            let first_y = cell.y as u32 * side_px;
            for dy in 0..side_px {
                for dx in 0..side_px {
                    self.blend_pixel(first_x + dx, first_y + dy, colour, opacity);
                }
            }
        }
    }

    /// Draws a path in the standard colour.
    pub fn draw_path(&mut self, poses: &[Pose]) {
        self.draw_path_in_colour(poses, PATH_COLOUR);
    }

    /// Draws a path in a given colour.
    pub fn draw_path_in_colour(&mut self, poses: &[Pose], colour: Rgb<u8>) {
        let points = poses.iter().map(|pose| pose.position());
        self.draw_polyline(points, PATH_WIDTH, colour);
    }

    /// Draws the robot's footprint at intervals along a path, and at the path's two ends in the
    /// colours of the start and the goal.
    ///
    /// If the path is empty, `requested_ends` gives the start and then, optionally, the goal.
    pub fn draw_footprints(
        &mut self,
        robot_shape: &RobotShape,
        path: &[Pose],
        requested_ends: impl Iterator<Item = Pose>,
    ) {
        let corners = robot_shape.corners();
        for pose in footprint_poses(path, robot_shape.circumscribed_radius()) {
            self.draw_footprint(&corners, pose, FOOTPRINT_LINE_WIDTH, FOOTPRINT_COLOUR);
        }
        let path_ends = path.first().into_iter().chain(path.last()).copied();
        let ends = path_ends.chain(requested_ends);
        for (pose, colour) in ends.zip([START_COLOUR, GOAL_COLOUR]) {
            self.draw_footprint(&corners, pose, END_FOOTPRINT_LINE_WIDTH, colour);
        }
    }

    /// Draws the footprint at a pose, unless the pose is outside the map. The corners are `[x, y]`
    /// in the robot's frame, and `width` is a multiple of the path's width.
    fn draw_footprint(&mut self, corners: &[[f64; 2]], pose: Pose, width: f64, colour: Rgb<u8>) {
        if self.geometry.cell_at(pose.position()).is_none() {
            return;
        }
        let closed_polygon = corners
            .iter()
            .chain(corners.first())
            .map(|&[x, y]| pose.compose(Pose::new(x, y, 0.0)).position());
        self.draw_polyline(closed_polygon, width, colour);
    }

    /// Draws a dot at the start and a dot at the goal. A dot outside the map is left out.
    pub fn draw_start_and_goal(&mut self, start: Point, goal: Point) {
        for (point, colour) in [(start, START_COLOUR), (goal, GOAL_COLOUR)] {
            if self.geometry.cell_at(point).is_some() {
                self.draw_dot(self.to_pixels(point), END_DOT_DIAMETER, colour);
            }
        }
    }

    /// Writes the picture as a PNG file.
    pub fn save(mut self, order: RowOrder, file: &Path) -> Result<(), FileError> {
        if order == RowOrder::BottomUp {
            image::imageops::flip_vertical_in_place(&mut self.image);
        }
        self.image
            .save_with_format(file, ImageFormat::Png)
            .map_err(|cause| FileError::new(file, cause))
    }

    /// Converts a point in the map's frame to a position in the image, in pixels.
    fn to_pixels(&self, point: Point) -> GridPoint {
        self.geometry.grid_point(point) * f64::from(self.pixels_per_cell)
    }

    /// Half the width of the path's line, in pixels. It is proportional to the picture's longer
    /// side, so that lines look alike in pictures of different sizes.
    fn half_path_width_px(&self) -> f64 {
        /// Lines get no wider in pictures that are larger than this.
        const MAX_SIDE_PX: f64 = 8000.0;
        /// The picture's longer side, as a multiple of half the path's width.
        const HALF_WIDTHS_PER_SIDE: f64 = 550.0;
        let longer_side_px = f64::from(self.image.width().max(self.image.height()));
        longer_side_px.min(MAX_SIDE_PX) / HALF_WIDTHS_PER_SIDE
    }

    /// Joins points in the map's frame by lines. `width` is a multiple of the path's width.
    fn draw_polyline(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        width: f64,
        colour: Rgb<u8>,
    ) {
        let points_px: Vec<GridPoint> = points
            .into_iter()
            .map(|point| self.to_pixels(point))
            .collect();
        for segment in points_px.windows(2) {
            self.draw_segment(segment[0], segment[1], width, colour);
        }
    }

    /// Draws a straight line between two positions in pixels, as dots at most one pixel apart.
    /// `width` is a multiple of the path's width.
    fn draw_segment(&mut self, from: GridPoint, to: GridPoint, width: f64, colour: Rgb<u8>) {
        let offset = to - from;
        let dot_count = offset.norm().ceil();

        // A zone's border may extend far beyond the picture. To bound the work, only the dots
        // within `max_visible_dots` of the dot nearest to the picture's centre are drawn.
        let centre = Vector2::new(self.image.width(), self.image.height()).cast::<f64>() / 2.0;
        let nearest_dot = (centre - from.coords).dot(&offset) / offset.norm_squared() * dot_count;
        let max_visible_dots = f64::from(self.image.width() + self.image.height());
        // The casts turn a negative number into 0.
        let first_dot = (nearest_dot - max_visible_dots) as u64;
        let end_dot = (nearest_dot + max_visible_dots).min(dot_count) as u64;

        for index in first_dot..end_dot {
            self.draw_dot(from + offset * (index as f64 / dot_count), width, colour);
        }
    }

    /// Draws a filled, anti-aliased circle. `centre` is in pixels, and `diameter` is a multiple of
    /// the path's width.
    fn draw_dot(&mut self, centre: GridPoint, diameter: f64, colour: Rgb<u8>) {
        let radius_px = diameter * self.half_path_width_px();
        let pixels_around =
            |middle: f64| (middle - radius_px - 1.0) as u32..=(middle + radius_px + 1.0) as u32;
        for y in pixels_around(centre.y) {
            for x in pixels_around(centre.x) {
                let distance_px = (Cell::new(x as i32, y as i32).centre() - centre).norm();
                // The opacity falls from 1 to 0 over one pixel at the circle's edge.
                let opacity = (radius_px + 0.5 - distance_px).clamp(0.0, 1.0);
                self.blend_pixel(x, y, colour, opacity);
            }
        }
    }

    /// Blends a colour over one pixel. A pixel outside the image is ignored.
    fn blend_pixel(&mut self, x: u32, y: u32, colour: Rgb<u8>, opacity: f64) {
        if let Some(pixel) = self.image.get_pixel_mut_checked(x, y) {
            *pixel = interpolate(*pixel, colour, opacity);
        }
    }
}

/// Chooses the poses along a path at which the footprint is drawn.
///
/// The spacing is measured by how far a point of the footprint can have moved, so that a turn on
/// the spot is drawn too.
fn footprint_poses(path: &[Pose], circumscribed_radius_m: f64) -> Vec<Pose> {
    let spacing_m = FOOTPRINT_SPACING * circumscribed_radius_m;
    let mut poses = Vec::new();
    let mut moved_m = 0.0;
    for step in path.windows(2) {
        let from = step[0];
        let to = step[1];
        let translation_m = from.position().distance(to.position());
        let rotation_rad = normalize_angle(to.yaw - from.yaw).abs();
        moved_m += translation_m + circumscribed_radius_m * rotation_rad;
        if moved_m >= spacing_m {
            poses.push(to);
            moved_m = 0.0;
        }
    }
    poses
}

/// Free cells are white, lethal cells nearly black, and unknown cells grey. All other cells are
/// orange, and darker where the cost is higher.
fn colour_of_cost(cost: u8) -> Rgb<u8> {
    const LOWEST_COST_COLOUR: Rgb<u8> = Rgb([255, 250, 240]);
    const HIGHEST_COST_COLOUR: Rgb<u8> = Rgb([250, 205, 150]);
    match cost {
        FREE => Rgb([255, 255, 255]),
        INSCRIBED => Rgb([240, 170, 120]),
        LETHAL => Rgb([40, 44, 52]),
        UNKNOWN => Rgb([205, 208, 214]),
        _ => {
            let fraction = f64::from(cost) / f64::from(MAX_NON_OBSTACLE);
            interpolate(LOWEST_COST_COLOUR, HIGHEST_COST_COLOUR, fraction)
        }
    }
}

/// Linear interpolation between two colours: a `fraction` of 0 gives `from`, and 1 gives `to`.
fn interpolate(from: Rgb<u8>, to: Rgb<u8>, fraction: f64) -> Rgb<u8> {
    from.map2(&to, |from, to| {
        let from = f64::from(from);
        let to = f64::from(to);
        (from + (to - from) * fraction).round() as u8
    })
}
