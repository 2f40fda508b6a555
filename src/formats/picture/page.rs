//! Lays out a finished picture: the sentence, the map with its axes, the legend and any notes.

use std::path::Path;

use super::Picture;
use super::axes::Axes;
use super::canvas::{Canvas, Position};
use super::font::{Font, shortened};
use crate::formats::FileError;

// These lengths are multiplied by the view's magnification.
const MARGIN_PX: f64 = 16.0;
const MIN_WIDTH_PX: f64 = 720.0;
const SENTENCE_FONT_PX: f64 = 20.0;

/// The distance between lines of text, as a multiple of the font's height.
const LINE_SPACING: f64 = 1.25;
/// A longer text is cut off. No sentence of the planner is this long.
const MAX_LINES: usize = 40;
/// A note names at most this many of the places that are outside the picture.
const MAX_DISTANT_PLACES: usize = 5;

impl Picture {
    /// Writes the picture as a PNG file, with `sentence` above the map.
    pub fn save(mut self, sentence: &str, file: &Path) -> Result<(), FileError> {
        let labels = std::mem::take(&mut self.labels);
        let names_left_out = labels.draw(&mut self.map_area, &self.font);
        let font = &self.font;
        let sentence_font = Font::new(self.magnified(SENTENCE_FONT_PX));
        let margin = self.magnified(MARGIN_PX);

        let map_left = (margin + self.axes.left_margin(font)).round();
        let map_right = map_left + self.map_area.width() as f64;
        let width =
            (map_right + self.axes.right_margin(font) + margin).max(self.magnified(MIN_WIDTH_PX));
        let text_width = width - 2.0 * margin;
        let sentence = Paragraph::new(&sentence_font, sentence, text_width);
        let notes = Paragraph::new(font, &self.notes(names_left_out), text_width);

        let map_top = (1.5 * margin + sentence.height() + Axes::top_margin(font)).round();
        let map_bottom = map_top + self.map_area.height() as f64;
        let legend_top = map_bottom + self.axes.bottom_margin(font) + margin;
        let notes_top = legend_top + self.legend.height(font, text_width);
        let height = notes_top + notes.height() + margin;

        let mut page = Canvas::new(width.ceil() as usize, height.ceil() as usize);
        sentence.draw(&mut page, Position::new(margin, margin));
        page.paste(&self.map_area, map_left as usize, map_top as usize);
        self.axes
            .draw(&mut page, font, Position::new(map_left, map_top));
        self.legend.draw(
            &mut page,
            font,
            Position::new(margin, legend_top),
            text_width,
        );
        notes.draw(&mut page, Position::new(margin, notes_top));
        page.save_png(file)
    }

    /// Says what the picture could not show.
    fn notes(&self, names_left_out: usize) -> String {
        let mut notes = Vec::new();
        if !self.distant_places.is_empty() {
            let named = self.distant_places.iter().take(MAX_DISTANT_PLACES);
            let mut places: Vec<String> = named.map(|place| shortened(place)).collect();
            let unnamed_count = self.distant_places.len() - places.len();
            if unnamed_count > 0 {
                places.push(format!("and {unnamed_count} more"));
            }
            notes.push(format!(
                "Too far outside the map to show: {}.",
                places.join(", ")
            ));
        }
        if names_left_out > 0 {
            notes.push(format!(
                "Names left out for lack of room: {names_left_out}."
            ));
        }
        notes.join(" ")
    }
}

/// Text that has been broken into lines.
struct Paragraph<'a> {
    font: &'a Font,
    lines: Vec<String>,
}

impl<'a> Paragraph<'a> {
    fn new(font: &'a Font, text: &str, width_px: f64) -> Self {
        let mut lines = font.wrap(text, width_px);
        if lines.len() > MAX_LINES {
            lines.truncate(MAX_LINES);
            lines.push("…".into());
        }
        Self { font, lines }
    }

    fn height(&self) -> f64 {
        self.lines.len() as f64 * LINE_SPACING * self.font.height()
    }

    fn draw(&self, page: &mut Canvas, mut top_left: Position) {
        for line in &self.lines {
            self.font.draw(page, line, top_left);
            top_left.y += LINE_SPACING * self.font.height();
        }
    }
}
