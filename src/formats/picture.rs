//! Pictures of costmaps and paths.

use std::f64::consts::TAU;
use std::path::Path;

use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{GrayImage, ImageFormat, Pixel, Rgb, RgbImage};
use nalgebra::Vector2;

use super::{FileError, has_extension};
use crate::costmap::{Costmap, FREE, INSCRIBED, LETHAL, MAX_GRADED, UNKNOWN, Zone};
use crate::grid::{Cell, Geometry, GridPoint, Point, Pose, normalize_angle};
use crate::params::RobotShape;
use crate::planner::Blocker;

const PATH: Rgb<u8> = Rgb([20, 100, 220]);
const OUTLINE: Rgb<u8> = Rgb([120, 160, 225]);
const START: Rgb<u8> = Rgb([20, 150, 80]);
const GOAL: Rgb<u8> = Rgb([215, 40, 60]);
const SEARCHED: Rgb<u8> = Rgb([70, 200, 190]);
#[cfg(feature = "ros")]
pub(crate) const TRAIL: Rgb<u8> = Rgb([150, 155, 170]);
#[cfg(feature = "ros")]
pub(crate) const OBSTACLE: Rgb<u8> = Rgb([150, 60, 170]);

/// A small map is enlarged until its longer side has about this many pixels.
const TARGET_SIDE: usize = 1200;

/// Writes the cost bytes as a grey PGM or PNG.
pub(crate) fn save_costs(costmap: &Costmap, top_down: bool, file: &Path) -> Result<(), FileError> {
    let rows: Vec<&[u8]> = if top_down {
        costmap.rows().collect()
    } else {
        costmap.rows().rev().collect()
    };
    let image = GrayImage::from_raw(rows[0].len() as u32, rows.len() as u32, rows.concat())
        .unwrap_or_default();
    if has_extension(file, &["pgm"]) {
        let mut bytes = Vec::new();
        let encoder =
            PnmEncoder::new(&mut bytes).with_subtype(PnmSubtype::Graymap(SampleEncoding::Binary));
        image
            .write_with_encoder(encoder)
            .and_then(|()| Ok(std::fs::write(file, bytes)?))
    } else if has_extension(file, &["png"]) {
        image.save_with_format(file, ImageFormat::Png)
    } else {
        return Err(FileError::new(file, "the name must end in .pgm or .png"));
    }
    .map_err(|cause| FileError::new(file, cause))
}

pub(crate) struct Picture {
    image: RgbImage,
    geometry: Geometry,
    /// Pixels to a cell.
    scale: u32,
}

impl Picture {
    pub fn of(costmap: &Costmap) -> Self {
        let geometry = *costmap.geometry();
        let scale = (TARGET_SIDE / geometry.width().max(geometry.height())).max(1) as u32;
        let image = RgbImage::from_fn(
            geometry.width() as u32 * scale,
            geometry.height() as u32 * scale,
            |x, y| match costmap.cost(Cell::new((x / scale) as i32, (y / scale) as i32)) {
                FREE => Rgb([255, 255, 255]),
                INSCRIBED => Rgb([240, 170, 120]),
                LETHAL => Rgb([40, 44, 52]),
                UNKNOWN => Rgb([205, 208, 214]),
                graded => mix(
                    Rgb([255, 250, 240]),
                    Rgb([250, 205, 150]),
                    f64::from(graded) / f64::from(MAX_GRADED),
                ),
            },
        );
        let mut picture = Self {
            image,
            geometry,
            scale,
        };
        costmap.zones().iter().for_each(|zone| picture.zone(zone));
        picture
    }

    fn zone(&mut self, zone: &Zone) {
        self.tint(
            zone.cells(&self.geometry),
            Rgb(zone.colour()),
            if zone.keepout { 0.5 } else { 0.12 },
        );
        for stroke in zone.strokes() {
            self.stroke(stroke, 0.5, Rgb(zone.colour()));
        }
    }

    /// A ring, which leaves the place itself to be seen.
    pub fn blocker(&mut self, blocker: &Blocker) {
        let (centre, radius) = (self.pixel(blocker.place), 12.0 * self.half_line());
        for angle in (0..96).map(|i| TAU * f64::from(i) / 96.0) {
            self.disc(
                centre + Vector2::new(angle.cos(), angle.sin()) * radius,
                1.3,
                Rgb(Blocker::COLOUR),
            );
        }
    }

    pub fn searched(&mut self, mut cells: Vec<Cell>) {
        cells.sort_unstable();
        cells.dedup();
        self.tint(cells, SEARCHED, 0.35);
    }

    pub fn tint(&mut self, cells: impl IntoIterator<Item = Cell>, colour: Rgb<u8>, opacity: f64) {
        let scale = self.scale;
        for cell in cells {
            for (dx, dy) in (0..scale).flat_map(|dy| (0..scale).map(move |dx| (dx, dy))) {
                self.blend(
                    cell.x as u32 * scale + dx,
                    cell.y as u32 * scale + dy,
                    colour,
                    opacity,
                );
            }
        }
    }

    pub fn path(&mut self, poses: &[Pose]) {
        self.line(poses, PATH);
    }

    /// The robot every so often along its path, and in the colours of the ends at those. With no
    /// path, `asked` gives the ends.
    pub fn outlines(
        &mut self,
        robot_shape: &RobotShape,
        path: &[Pose],
        asked: impl Iterator<Item = Pose>,
    ) {
        let (corners, reach) = (robot_shape.corners(), robot_shape.circumscribed_radius());
        let ends = path
            .first()
            .into_iter()
            .chain(path.last())
            .copied()
            .chain(asked)
            .zip([START, GOAL]);
        let mut moved = 0.0;
        let is_due = |w: &&[Pose]| {
            let step = w[0].position().distance(w[1].position())
                + reach * normalize_angle(w[1].yaw - w[0].yaw).abs();
            moved = if moved >= 0.7 * reach {
                step
            } else {
                moved + step
            };
            moved >= 0.7 * reach
        };
        let between = path.windows(2).filter(is_due).map(|w| (w[1], OUTLINE));
        for (pose, colour) in between
            .chain(ends)
            .filter(|(pose, _)| self.geometry.cell_at(pose.position()).is_some())
            .collect::<Vec<_>>()
        {
            let placed = corners
                .iter()
                .chain(corners.first())
                .map(|&[x, y]| pose.compose(Pose::new(x, y, 0.0)));
            self.stroke(
                placed.map(Pose::position),
                if colour == OUTLINE { 0.4 } else { 0.8 },
                colour,
            );
        }
    }

    pub fn line(&mut self, poses: &[Pose], colour: Rgb<u8>) {
        self.stroke(poses.iter().map(|pose| pose.position()), 1.0, colour);
    }

    fn stroke(&mut self, points: impl IntoIterator<Item = Point>, size: f64, colour: Rgb<u8>) {
        let pixels: Vec<GridPoint> = points.into_iter().map(|point| self.pixel(point)).collect();
        let (middle, reach) = (
            Vector2::new(self.image.width(), self.image.height()).cast::<f64>() / 2.0,
            f64::from(self.image.width() + self.image.height()),
        );
        for segment in pixels.windows(2) {
            let (from, way) = (segment[0], segment[1] - segment[0]);
            let dots = way.norm().ceil();
            // A zone may reach far beyond the picture.
            let nearest = (middle - from.coords).dot(&way) / way.norm_squared() * dots;
            for i in (nearest - reach) as u64..(nearest + reach).min(dots) as u64 {
                self.disc(from + way * (i as f64 / dots), size, colour);
            }
        }
    }

    pub fn ends(&mut self, start: Point, goal: Point) {
        for (point, colour) in [(start, START), (goal, GOAL)] {
            if self.geometry.cell_at(point).is_some() {
                self.disc(self.pixel(point), 4.0, colour);
            }
        }
    }

    /// The map's last row is at the top, unless `top_down`.
    pub fn save(mut self, top_down: bool, file: &Path) -> Result<(), FileError> {
        if !top_down {
            image::imageops::flip_vertical_in_place(&mut self.image);
        }
        self.image
            .save_with_format(file, ImageFormat::Png)
            .map_err(|cause| FileError::new(file, cause))
    }

    fn pixel(&self, point: Point) -> GridPoint {
        self.geometry.grid_point(point) * f64::from(self.scale)
    }

    /// Half a line's width in pixels, which grows with the picture.
    fn half_line(&self) -> f64 {
        f64::from(self.image.width().max(self.image.height())).min(8000.0) / 550.0
    }

    /// `size` is in half line widths.
    fn disc(&mut self, centre: GridPoint, size: f64, colour: Rgb<u8>) {
        let radius = size * self.half_line();
        let span = |v: f64| (v - radius - 1.0) as u32..=(v + radius + 1.0) as u32;
        for (x, y) in span(centre.y).flat_map(|y| span(centre.x).map(move |x| (x, y))) {
            let distance = (Cell::new(x as i32, y as i32).centre() - centre).norm();
            self.blend(x, y, colour, (radius + 0.5 - distance).clamp(0.0, 1.0));
        }
    }

    fn blend(&mut self, x: u32, y: u32, colour: Rgb<u8>, opacity: f64) {
        if let Some(pixel) = self.image.get_pixel_mut_checked(x, y) {
            *pixel = mix(*pixel, colour, opacity);
        }
    }
}

fn mix(under: Rgb<u8>, over: Rgb<u8>, share: f64) -> Rgb<u8> {
    under.map2(&over, |a, b| {
        (f64::from(a) + (f64::from(b) - f64::from(a)) * share).round() as u8
    })
}
