//! Places the names of zones and places, so that they cover neither each other nor a symbol.

use nalgebra::Vector2;

use super::canvas::{Canvas, Position};
use super::colours;
use super::font::{Font, shortened};

const BACKGROUND_OPACITY: f64 = 0.8;
/// The sides of its anchor on which a label is tried, in order. The first is on the anchor itself.
const SIDES: [[f64; 2]; 9] = [
    [0.0, 0.0],
    [0.0, -1.0],
    [0.0, 1.0],
    [1.0, 0.0],
    [-1.0, 0.0],
    [1.0, -1.0],
    [-1.0, -1.0],
    [1.0, 1.0],
    [-1.0, 1.0],
];

#[derive(Clone, Copy)]
struct Area {
    centre: Position,
    half_size: Vector2<f64>,
}

impl Area {
    fn overlaps(&self, other: &Self) -> bool {
        let gap = (self.centre - other.centre).abs() - self.half_size - other.half_size;
        gap.max() < 0.0
    }
}

#[derive(Default)]
pub(super) struct Labels {
    /// Each text, and the position that it belongs to.
    labels: Vec<(String, Position)>,
    /// The areas of the symbols, and of the labels that have been drawn.
    occupied: Vec<Area>,
}

impl Labels {
    pub fn add(&mut self, text: &str, anchor: Position) {
        self.labels.push((shortened(text), anchor));
    }

    /// Keeps labels out of a square around a symbol.
    pub fn keep_clear(&mut self, centre: Position, radius_px: f64) {
        let half_size = Vector2::repeat(radius_px);
        self.occupied.push(Area { centre, half_size });
    }

    /// Draws the labels, and returns how many had no room. Those that were added last go first,
    /// because they belong to what is drawn on top.
    pub fn draw(mut self, canvas: &mut Canvas, font: &Font) -> usize {
        let mut left_out = 0;
        while let Some((text, anchor)) = self.labels.pop() {
            let padding = Vector2::new(0.2, 0.05) * font.height();
            let size = Vector2::new(font.width(&text), font.height()) + 2.0 * padding;
            let Some(area) = self.free_area(canvas, anchor, size / 2.0, 0.65 * font.height())
            else {
                left_out += 1;
                continue;
            };
            let corner = area.centre - area.half_size;
            // Among many places, only this line tells which of them a name belongs to.
            let nearest = anchor.sup(&corner).inf(&(corner + size));
            if nearest != anchor {
                canvas.draw_polyline(&[anchor, nearest], 0.09 * font.height(), colours::TEXT);
            }
            canvas.blend_box(corner, size, colours::PAPER, BACKGROUND_OPACITY);
            font.draw(canvas, &text, corner + padding);
            self.occupied.push(area);
        }
        left_out
    }

    /// The first free area on the anchor or `gap_px` beside it. An area that would cross the
    /// canvas's edge is moved inside.
    fn free_area(
        &self,
        canvas: &Canvas,
        anchor: Position,
        half_size: Vector2<f64>,
        gap_px: f64,
    ) -> Option<Area> {
        let canvas_size = Vector2::new(canvas.width(), canvas.height()).cast::<f64>();
        let area_on_side = |side: [f64; 2]| {
            let centre = anchor.coords
                + half_size
                    .add_scalar(gap_px)
                    .component_mul(&Vector2::from(side));
            let centre = centre
                .inf(&(canvas_size - half_size))
                .sup(&half_size)
                .into();
            Area { centre, half_size }
        };
        let is_free = |area: &Area| !self.occupied.iter().any(|other| area.overlaps(other));
        SIDES.into_iter().map(area_on_side).find(is_free)
    }
}
