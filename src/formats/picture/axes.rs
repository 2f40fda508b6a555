//! The axes of a picture: their ticks, their numbers in metres, and the grid over the map.

use nalgebra::Vector2;

use super::canvas::{Canvas, Position};
use super::colours;
use super::font::Font;
use super::view::View;

const GRID_OPACITY: f64 = 0.25;
/// Each step between two numbers is divided into this many parts by short ticks.
const SHORT_TICKS_PER_STEP: i64 = 10;
// These lengths are multiplied by the view's magnification.
const MIN_STEP_PX: f64 = 60.0;
const LONG_TICK_PX: f64 = 8.0;
const SHORT_TICK_PX: f64 = 3.0;
const GAP_PX: f64 = 4.0;

struct Tick {
    /// The distance from the left or the top edge of the map's area.
    offset_px: f64,
    /// The coordinate in metres. Only long ticks have one.
    number: Option<String>,
    /// The length, before magnification.
    length_px: f64,
}

pub(super) struct Axes {
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    size: Vector2<f64>,
    magnification: f64,
}

impl Axes {
    pub fn new(view: &View, font: &Font) -> Self {
        let size = Vector2::new(view.width_px, view.height_px).cast::<f64>();
        let first = view.point_at(Position::origin());
        let last = view.point_at(size.into());
        // The step grows until the numbers on the x axis have room, however long they are.
        let mut step_m = round_step(MIN_STEP_PX * view.magnification / view.pixels_per_metre());
        loop {
            let x_ticks = ticks(first.x, last.x, size.x, step_m);
            let needed_px = widest_number(&x_ticks, font) + font.height();
            if needed_px <= step_m * view.pixels_per_metre() {
                return Self {
                    x_ticks,
                    y_ticks: ticks(first.y, last.y, size.y, step_m),
                    size,
                    magnification: view.magnification,
                };
            }
            step_m = round_step(1.5 * step_m);
        }
    }

    /// The room that the axes need to the left of the map's area.
    pub fn left_margin(&self, font: &Font) -> f64 {
        let y_numbers_px = widest_number(&self.y_ticks, font).max(font.width("y (m)"));
        (y_numbers_px + self.number_distance()).max(self.right_margin(font))
    }

    /// A number at the end of the x axis reaches this far beyond the map's area.
    pub fn right_margin(&self, font: &Font) -> f64 {
        widest_number(&self.x_ticks, font) / 2.0
    }

    pub fn top_margin(font: &Font) -> f64 {
        1.7 * font.height()
    }

    pub fn bottom_margin(&self, font: &Font) -> f64 {
        self.number_distance() + 2.2 * font.height()
    }

    /// Draws a faint line across the map's area at each number.
    pub fn draw_grid(&self, map_area: &mut Canvas) {
        let line_px = self.magnification.round();
        for tick in self.x_ticks.iter().filter(|tick| tick.number.is_some()) {
            let corner = Position::new(tick.offset_px - line_px / 2.0, 0.0);
            let size = Vector2::new(line_px, self.size.y);
            map_area.blend_box(corner, size, colours::GRID_LINE, GRID_OPACITY);
        }
        for tick in self.y_ticks.iter().filter(|tick| tick.number.is_some()) {
            let corner = Position::new(0.0, tick.offset_px - line_px / 2.0);
            let size = Vector2::new(self.size.x, line_px);
            map_area.blend_box(corner, size, colours::GRID_LINE, GRID_OPACITY);
        }
    }

    /// Draws the axes around the map's area, whose top left corner is at `corner`.
    pub fn draw(&self, page: &mut Canvas, font: &Font, corner: Position) {
        self.draw_x_axis(page, font, corner + Vector2::new(0.0, self.size.y));
        self.draw_y_axis(page, font, corner);
    }

    fn draw_x_axis(&self, page: &mut Canvas, font: &Font, left_end: Position) {
        let line_px = self.magnification.round();
        page.blend_box(
            left_end,
            Vector2::new(self.size.x, line_px),
            colours::TEXT,
            1.0,
        );
        let numbers_top = left_end.y + self.number_distance();
        for tick in &self.x_ticks {
            let x = left_end.x + tick.offset_px;
            let corner = Position::new(x - line_px / 2.0, left_end.y);
            let size = Vector2::new(line_px, line_px + tick.length_px * self.magnification);
            page.blend_box(corner, size, colours::TEXT, 1.0);
            if let Some(number) = &tick.number {
                let left = x - font.width(number) / 2.0;
                font.draw(page, number, Position::new(left, numbers_top));
            }
        }
        let title = "x (m)";
        let left = left_end.x + (self.size.x - font.width(title)) / 2.0;
        font.draw(
            page,
            title,
            Position::new(left, numbers_top + 1.2 * font.height()),
        );
    }

    fn draw_y_axis(&self, page: &mut Canvas, font: &Font, top_end: Position) {
        let line_px = self.magnification.round();
        let corner = top_end - Vector2::new(line_px, 0.0);
        page.blend_box(
            corner,
            Vector2::new(line_px, self.size.y),
            colours::TEXT,
            1.0,
        );
        let numbers_right = top_end.x - self.number_distance();
        for tick in &self.y_ticks {
            let y = top_end.y + tick.offset_px;
            let size = Vector2::new(line_px + tick.length_px * self.magnification, line_px);
            let corner = Position::new(top_end.x - size.x, y - line_px / 2.0);
            page.blend_box(corner, size, colours::TEXT, 1.0);
            if let Some(number) = &tick.number {
                let left = numbers_right - font.width(number);
                font.draw(page, number, Position::new(left, y - font.height() / 2.0));
            }
        }
        let title = "y (m)";
        let left = numbers_right - font.width(title);
        font.draw(
            page,
            title,
            Position::new(left, top_end.y - Self::top_margin(font)),
        );
    }

    /// The distance between an axis and its numbers.
    fn number_distance(&self) -> f64 {
        (LONG_TICK_PX + GAP_PX) * self.magnification
    }
}

/// The smallest step of at least `minimum` that is 1, 2 or 5 times a power of ten.
fn round_step(minimum: f64) -> f64 {
    let power = 10_f64.powf(minimum.log10().floor());
    let mut steps = [power, 2.0 * power, 5.0 * power].into_iter();
    steps.find(|&step| step >= minimum).unwrap_or(10.0 * power)
}

/// The ticks of an axis that runs from `first_m` to `last_m`, which may be the lower one.
fn ticks(first_m: f64, last_m: f64, length_px: f64, step_m: f64) -> Vec<Tick> {
    // The small amount keeps a rounding error from adding a digit. A negative count becomes 0.
    let decimals = (-step_m.log10() - 1e-6).ceil() as usize;
    let short_step_m = step_m / SHORT_TICKS_PER_STEP as f64;
    let lowest = (first_m.min(last_m) / short_step_m).ceil() as i64;
    let highest = (first_m.max(last_m) / short_step_m).floor() as i64;
    let tick = |index: i64| {
        let metres = index as f64 * short_step_m;
        let is_long = index % SHORT_TICKS_PER_STEP == 0;
        let is_halfway = index % (SHORT_TICKS_PER_STEP / 2) == 0;
        Tick {
            offset_px: (metres - first_m) / (last_m - first_m) * length_px,
            number: is_long.then(|| format!("{metres:.decimals$}")),
            length_px: if is_long {
                LONG_TICK_PX
            } else if is_halfway {
                2.0 * SHORT_TICK_PX
            } else {
                SHORT_TICK_PX
            },
        }
    };
    (lowest..=highest).map(tick).collect()
}

fn widest_number(ticks: &[Tick], font: &Font) -> f64 {
    let numbers = ticks.iter().filter_map(|tick| tick.number.as_deref());
    numbers.map(|number| font.width(number)).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::RowOrder;
    use crate::grid::{Geometry, Point, Pose};

    #[test]
    fn each_number_stands_where_its_coordinate_is_drawn() {
        for (width, height, resolution, origin, order) in [
            (
                240,
                160,
                0.05,
                Pose::new(-3.0, 2.0, 0.0),
                RowOrder::BottomUp,
            ),
            (240, 160, 0.05, Pose::new(5e5, 5e6, 0.7), RowOrder::BottomUp),
            (512, 512, 1.0, Pose::default(), RowOrder::TopDown),
            (1, 1, 0.001, Pose::new(1e9, -1e9, 0.0), RowOrder::BottomUp),
            (10_000, 10_000, 0.05, Pose::default(), RowOrder::BottomUp),
            (1 << 20, 1, 1000.0, Pose::default(), RowOrder::BottomUp),
        ] {
            let geometry = Geometry::new(width, height, resolution, origin).unwrap();
            let view = View::new(&geometry, order, &[]);
            assert!(view.width_px.max(view.height_px) < 4000);
            let axes = Axes::new(&view, &Font::new(15.0 * view.magnification));
            for (axis, ticks) in [axes.x_ticks, axes.y_ticks].iter().enumerate() {
                assert!(ticks.iter().any(|tick| tick.number.is_some()));
                for tick in ticks {
                    let Some(number) = &tick.number else { continue };
                    let metres = number.parse().unwrap();
                    let drawn_px = view.position_of(Point::new(metres, metres))[axis];
                    assert!((drawn_px - tick.offset_px).abs() < 0.5, "{number}");
                }
            }
        }
    }
}
