//! Measures, wraps and draws text, in a font that is built into the program.
//!
//! Text is drawn character by character, so nothing in a user's name is ever read as markup.

use ab_glyph::{Font as _, FontRef, GlyphId, PxScaleFont, ScaleFont};
use nalgebra::Vector2;

use super::canvas::{Canvas, Position};
use super::colours;

pub(super) struct Font {
    scaled: PxScaleFont<FontRef<'static>>,
}

impl Font {
    pub fn new(height_px: f64) -> Self {
        let font = FontRef::try_from_slice(dejavu::sans::regular())
            .expect("the built-in font is a valid TrueType file");
        Self {
            scaled: font.into_scaled(height_px as f32),
        }
    }

    /// The height of one line of text, in pixels.
    pub fn height(&self) -> f64 {
        self.scaled.height().into()
    }

    /// The width of one line of text, in pixels.
    pub fn width(&self, text: &str) -> f64 {
        text.chars().map(|character| self.advance(character)).sum()
    }

    /// Whether the font has every character. One that it lacks is drawn as a box.
    pub fn can_show(&self, text: &str) -> bool {
        const MISSING: GlyphId = GlyphId(0);
        text.chars()
            .all(|character| self.glyph_id(character) != MISSING)
    }

    /// Breaks text into lines at spaces. A word that is too long for a line is broken too.
    pub fn wrap(&self, text: &str, max_width_px: f64) -> Vec<String> {
        let mut lines = Vec::new();
        let mut line = String::new();
        for word in text.split_whitespace() {
            if !line.is_empty() {
                if self.width(&format!("{line} {word}")) <= max_width_px {
                    line.push(' ');
                } else {
                    lines.push(std::mem::take(&mut line));
                }
            }
            let mut width_px = self.width(&line);
            for character in word.chars() {
                if width_px + self.advance(character) > max_width_px {
                    lines.push(std::mem::take(&mut line));
                    width_px = 0.0;
                }
                line.push(character);
                width_px += self.advance(character);
            }
        }
        if !line.is_empty() {
            lines.push(line);
        }
        lines
    }

    /// Draws one line of text.
    pub fn draw(&self, canvas: &mut Canvas, text: &str, top_left: Position) {
        let baseline = (top_left.y as f32 + self.scaled.ascent()).round();
        let mut x = top_left.x;
        for character in text.chars() {
            let glyph = self
                .glyph_id(character)
                .with_scale_and_position(self.scaled.scale(), (x as f32, baseline));
            x += self.advance(character);
            let Some(outline) = self.scaled.outline_glyph(glyph) else {
                continue;
            };
            let corner = outline.px_bounds().min;
            let corner = Position::new(corner.x.into(), corner.y.into());
            outline.draw(|column, row, coverage| {
                let position = corner + Vector2::new(column, row).cast::<f64>();
                canvas.blend_pixel(position, colours::TEXT, coverage.min(1.0).into());
            });
        }
    }

    /// A control character, such as a line break in a name, is drawn as a space.
    fn glyph_id(&self, character: char) -> GlyphId {
        let shown = if character.is_control() {
            ' '
        } else {
            character
        };
        self.scaled.glyph_id(shown)
    }

    fn advance(&self, character: char) -> f64 {
        self.scaled.h_advance(self.glyph_id(character)).into()
    }
}

/// Cuts the middle out of a long name, because similar names often differ only at their ends.
pub(super) fn shortened(name: &str) -> String {
    const KEPT_AT_EACH_END: usize = 24;
    let characters: Vec<char> = name.chars().collect();
    if characters.len() <= 2 * KEPT_AT_EACH_END + 1 {
        return name.into();
    }
    let beginning = &characters[..KEPT_AT_EACH_END];
    let end = &characters[characters.len() - KEPT_AT_EACH_END..];
    beginning.iter().chain(&['…']).chain(end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_text_fits_and_loses_nothing() {
        let font = Font::new(16.0);
        let text = format!("no path past the zone\n\"{}\" at all", "W".repeat(200));
        let lines = font.wrap(&text, 300.0);
        assert_eq!(lines[0], "no path past the zone");
        assert!(lines.iter().all(|line| font.width(line) <= 300.0));
        assert_eq!(
            lines.concat().replace(' ', ""),
            text.replace([' ', '\n'], "")
        );
    }
}
