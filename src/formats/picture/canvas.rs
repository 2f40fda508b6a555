//! An image on which `tiny-skia` draws lines and shapes.

use std::ops::Range;
use std::path::Path;

use image::{ImageFormat, Rgb, RgbImage};
use nalgebra::{Point2, Vector2};
use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform,
};

use super::colours::{self, Colour};
use crate::formats::FileError;
use crate::grid::Rect;

/// A position on a canvas in pixels, from its top left corner.
pub(super) type Position = Point2<f64>;

/// Lines are cut off this far outside the canvas, where their ends cannot be seen.
const CLIP_MARGIN_PX: f64 = 20.0;

/// Every pixel is opaque, so the alpha channel of the pixmap can be ignored.
pub(super) struct Canvas {
    pixmap: Pixmap,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        let mut pixmap = Pixmap::new(width as u32, height as u32)
            .expect("the view and the margins keep a picture's size above zero and bounded");
        // This makes every pixel opaque and white.
        pixmap.data_mut().fill(u8::MAX);
        Self { pixmap }
    }

    pub fn width(&self) -> usize {
        self.pixmap.width() as usize
    }

    pub fn height(&self) -> usize {
        self.pixmap.height() as usize
    }

    /// The rectangle of all pixels.
    pub fn bounds(&self) -> Rect {
        Rect {
            x0: 0,
            y0: 0,
            x1: self.width(),
            y1: self.height(),
        }
    }

    pub fn contains(&self, position: Position) -> bool {
        (0.0..self.width() as f64).contains(&position.x)
            && (0.0..self.height() as f64).contains(&position.y)
    }

    /// The red, green and blue of the pixel at a position, or `None` outside the canvas.
    pub fn pixel_mut(&mut self, position: Position) -> Option<&mut Colour> {
        if !self.contains(position) {
            return None;
        }
        let index = position.y as usize * self.width() + position.x as usize;
        self.pixmap.data_mut()[4 * index..].first_chunk_mut()
    }

    pub fn set_pixel(&mut self, position: Position, colour: Colour) {
        if let Some(pixel) = self.pixel_mut(position) {
            *pixel = colour;
        }
    }

    /// Blends a colour over one pixel, with an opacity from 0 to 1.
    pub fn blend_pixel(&mut self, position: Position, colour: Colour, opacity: f64) {
        if let Some(pixel) = self.pixel_mut(position) {
            *pixel = colours::interpolate(*pixel, colour, opacity);
        }
    }

    /// Blends a colour over some columns of one row.
    pub fn blend_row(&mut self, y: usize, columns: Range<usize>, colour: Colour, opacity: f64) {
        for x in columns {
            self.blend_pixel(Position::new(x as f64, y as f64), colour, opacity);
        }
    }

    /// Blends a colour over a rectangle. Its edges are rounded to whole pixels, to be sharp.
    pub fn blend_box(
        &mut self,
        corner: Position,
        size: Vector2<f64>,
        colour: Colour,
        opacity: f64,
    ) {
        // The casts turn a negative number into 0.
        let first = corner.map(|pixels| pixels.round() as usize);
        let end = (corner + size).map(|pixels| pixels.round() as usize);
        for y in first.y..end.y.min(self.height()) {
            self.blend_row(y, first.x..end.x.min(self.width()), colour, opacity);
        }
    }

    /// Joins positions by lines. The positions may be far outside the canvas.
    pub fn draw_polyline(&mut self, positions: &[Position], width_px: f64, colour: Colour) {
        let mut builder = PathBuilder::new();
        let mut pen = None;
        for segment in positions.windows(2) {
            let Some([from, to]) = self.clip(segment[0], segment[1]) else {
                continue;
            };
            let from = from.cast::<f32>();
            let to = to.cast::<f32>();
            if pen != Some(from) {
                builder.move_to(from.x, from.y);
            }
            builder.line_to(to.x, to.y);
            pen = Some(to);
        }
        if let Some(path) = builder.finish() {
            self.stroke(&path, width_px, colour);
        }
    }

    pub fn draw_ring(&mut self, centre: Position, radius_px: f64, width_px: f64, colour: Colour) {
        if let Some(path) = circle(centre, radius_px) {
            self.stroke(&path, width_px, colour);
        }
    }

    pub fn draw_dot(&mut self, centre: Position, radius_px: f64, colour: Colour) {
        if let Some(path) = circle(centre, radius_px) {
            let identity = Transform::identity();
            self.pixmap
                .fill_path(&path, &paint(colour), FillRule::Winding, identity, None);
        }
    }

    /// Draws two short lines that meet at `tip`, and point along the unit vector `direction`.
    pub fn draw_arrowhead(
        &mut self,
        tip: Position,
        direction: Vector2<f64>,
        line_width_px: f64,
        colour: Colour,
    ) {
        let base = tip - direction * 3.0 * line_width_px;
        let across = Vector2::new(-direction.y, direction.x) * 2.2 * line_width_px;
        self.draw_polyline(&[base + across, tip, base - across], line_width_px, colour);
    }

    /// Copies another canvas into this one, in which it must fit.
    pub fn paste(&mut self, other: &Self, left: usize, top: usize) {
        let row_bytes = 4 * self.width();
        let rows = self.pixmap.data_mut().chunks_mut(row_bytes).skip(top);
        for (row, other_row) in rows.zip(other.pixmap.data().chunks(4 * other.width())) {
            row[4 * left..][..other_row.len()].copy_from_slice(other_row);
        }
    }

    pub fn save_png(&self, file: &Path) -> Result<(), FileError> {
        let mut image = RgbImage::new(self.pixmap.width(), self.pixmap.height());
        for (pixel, rgba) in image.pixels_mut().zip(self.pixmap.data().chunks(4)) {
            *pixel = Rgb([rgba[0], rgba[1], rgba[2]]);
        }
        image
            .save_with_format(file, ImageFormat::Png)
            .map_err(|cause| FileError::new(file, cause))
    }

    fn stroke(&mut self, path: &tiny_skia::Path, width_px: f64, colour: Colour) {
        let stroke = Stroke {
            width: width_px as f32,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        self.pixmap
            .stroke_path(path, &paint(colour), &stroke, Transform::identity(), None);
    }

    /// The part of a segment that is on or near the canvas, by the Liang-Barsky algorithm.
    /// `tiny-skia` clips too, but in `f32`, which is too coarse for a zone with distant corners.
    fn clip(&self, from: Position, to: Position) -> Option<[Position; 2]> {
        let offset = to - from;
        if !offset.norm().is_finite() {
            return None;
        }
        let mut entry: f64 = 0.0;
        let mut exit: f64 = 1.0;
        for (axis, size) in [self.width(), self.height()].into_iter().enumerate() {
            // If the segment is parallel to these edges, the fractions are infinite. Their signs
            // then differ if it lies between the edges, and it is kept.
            let at_low_edge = (-CLIP_MARGIN_PX - from[axis]) / offset[axis];
            let at_high_edge = (size as f64 + CLIP_MARGIN_PX - from[axis]) / offset[axis];
            entry = entry.max(at_low_edge.min(at_high_edge));
            exit = exit.min(at_low_edge.max(at_high_edge));
        }
        (entry <= exit).then(|| [from + offset * entry, from + offset * exit])
    }
}

fn circle(centre: Position, radius_px: f64) -> Option<tiny_skia::Path> {
    PathBuilder::from_circle(centre.x as f32, centre.y as f32, radius_px as f32)
}

fn paint([red, green, blue]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(Color::from_rgba8(red, green, blue, u8::MAX));
    paint
}
