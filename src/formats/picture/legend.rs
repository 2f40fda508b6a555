//! The legend, which explains each colour that a picture has.

use nalgebra::Vector2;

use super::canvas::{Canvas, Position};
use super::colours::{self, Colour};
use super::font::Font;

// These lengths are multiples of the font's height.
const SYMBOL_WIDTH: f64 = 1.4;
const TEXT_INDENT: f64 = 1.8;
const ENTRY_GAP: f64 = 1.3;
const ROW_HEIGHT: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symbol {
    Area(Colour),
    Line(Colour),
    Dot(Colour),
    Ring(Colour),
}

#[derive(Default)]
pub(super) struct Legend {
    entries: Vec<(Symbol, String)>,
}

impl Legend {
    /// Adds an entry, unless the legend has it already.
    pub fn add(&mut self, symbol: Symbol, text: &str) {
        let entry = (symbol, text.to_string());
        if !self.entries.contains(&entry) {
            self.entries.push(entry);
        }
    }

    pub fn height(&self, font: &Font, width_px: f64) -> f64 {
        let offsets = self.offsets(font, width_px);
        let last_row_top = offsets.last().map_or(0.0, |offset| offset.y);
        last_row_top + ROW_HEIGHT * font.height()
    }

    pub fn draw(&self, page: &mut Canvas, font: &Font, corner: Position, width_px: f64) {
        let indent = Vector2::new(TEXT_INDENT * font.height(), 0.0);
        for ((symbol, text), offset) in self.entries.iter().zip(self.offsets(font, width_px)) {
            symbol.draw(page, corner + offset, font.height());
            font.draw(page, text, corner + offset + indent);
        }
    }

    /// Where each entry begins. The entries fill rows from left to right, like words.
    fn offsets(&self, font: &Font, width_px: f64) -> Vec<Vector2<f64>> {
        let mut offsets = Vec::new();
        let mut next = Vector2::new(0.0, 0.0);
        for (_, text) in &self.entries {
            let entry_px = TEXT_INDENT * font.height() + font.width(text);
            if next.x > 0.0 && next.x + entry_px > width_px {
                next = Vector2::new(0.0, next.y + ROW_HEIGHT * font.height());
            }
            offsets.push(next);
            next.x += entry_px + ENTRY_GAP * font.height();
        }
        offsets
    }

    #[cfg(test)]
    pub fn symbol_of(&self, text: &str) -> Option<Symbol> {
        let entry = self.entries.iter().find(|entry| entry.1 == text);
        entry.map(|&(symbol, _)| symbol)
    }
}

impl Symbol {
    fn draw(self, page: &mut Canvas, corner: Position, height_px: f64) {
        let size = Vector2::new(SYMBOL_WIDTH * height_px, height_px);
        let centre = corner + size / 2.0;
        match self {
            Self::Area(colour) => {
                let border = Vector2::new(1.0, 1.0);
                page.blend_box(corner, size, colours::GRID_LINE, 1.0);
                page.blend_box(corner + border, size - 2.0 * border, colour, 1.0);
            }
            Self::Line(colour) => {
                let half = Vector2::new(size.x / 2.0, 0.0);
                page.draw_polyline(&[centre - half, centre + half], 0.2 * height_px, colour);
            }
            Self::Dot(colour) => page.draw_dot(centre, 0.4 * height_px, colour),
            Self::Ring(colour) => page.draw_ring(centre, 0.4 * height_px, 0.18 * height_px, colour),
        }
    }
}
