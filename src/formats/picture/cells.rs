//! Draws what is made of cells: the costs, the sensors' marks, and tinted areas.

use std::collections::BTreeMap;

use nalgebra::Vector2;

use super::Picture;
use super::canvas::Position;
use super::colours::{self, Colour};
use super::font::shortened;
use super::legend::Symbol;
use crate::costmap::{Costmap, FREE, INSCRIBED, LETHAL, MAX_NON_OBSTACLE, UNKNOWN};
use crate::grid::{Cell, sparse};

const SEARCHED_OPACITY: f64 = 0.35;
/// A mark is at least this wide before magnification, so that a single one can be seen.
const MIN_MARK_WIDTH_PX: f64 = 4.0;
/// A cell that is narrower than this may contain no pixel's centre, if the map is rotated.
const SMALL_CELL_PX: f64 = 1.5;

impl Picture {
    /// Gives each pixel the colour of the cell under its centre.
    pub(super) fn draw_costs(&mut self, costmap: &Costmap) {
        let colour_of_cost: [Colour; 256] =
            std::array::from_fn(|cost| colours::of_cost(cost as u8));
        let mut is_cost_shown = [false; 256];
        for position in self.view.pixel_centres() {
            let colour = match self.cell_at(position) {
                None => colours::OUTSIDE_MAP,
                Some(cell) if costmap.cost(cell) == LETHAL => lethal_colour(costmap, cell),
                Some(cell) => {
                    let cost = usize::from(costmap.cost(cell));
                    is_cost_shown[cost] = true;
                    colour_of_cost[cost]
                }
            };
            self.map_area.set_pixel(position, colour);
        }
        // Otherwise thin walls would have gaps, or be missing.
        if self.cell_width_px() < SMALL_CELL_PX {
            for cell in lethal_cells(costmap) {
                let colour = lethal_colour(costmap, cell);
                self.map_area.set_pixel(self.centre_of(cell), colour);
            }
        }

        self.legend
            .add(Symbol::Area(colours::of_cost(LETHAL)), "obstacle");
        for (costs, text) in [
            (INSCRIBED..=INSCRIBED, "too near for the robot's centre"),
            (1..=MAX_NON_OBSTACLE, "higher cost"),
            (FREE..=FREE, "free"),
            (UNKNOWN..=UNKNOWN, "unknown"),
        ] {
            let colour = colours::of_cost(*costs.end());
            if costs
                .into_iter()
                .any(|cost| is_cost_shown[usize::from(cost)])
            {
                self.legend.add(Symbol::Area(colour), text);
            }
        }
        if lethal_cells(costmap).any(|cell| costmap.is_only_zone(cell)) {
            self.legend
                .add(Symbol::Area(colours::KEEPOUT_CELL), "keepout");
        }
        self.legend
            .add(Symbol::Area(colours::OUTSIDE_MAP), "outside the map");
    }

    /// Draws the marks of each topic in a colour of its own.
    pub(super) fn draw_marks(&mut self, costmap: &Costmap) {
        let mut cells_by_topic: BTreeMap<&str, Vec<Cell>> = BTreeMap::new();
        for cell in lethal_cells(costmap) {
            if let Some(topic) = costmap.mark_topic(cell) {
                cells_by_topic.entry(topic).or_default().push(cell);
            }
        }
        let min_width_px = self.magnified(MIN_MARK_WIDTH_PX);
        let size = Vector2::repeat(self.cell_width_px().max(min_width_px));
        for (index, (topic, cells)) in cells_by_topic.into_iter().enumerate() {
            let colour = colours::of_sensor(index);
            for cell in cells {
                let corner = self.centre_of(cell) - size / 2.0;
                self.map_area.blend_box(corner, size, colour, 1.0);
            }
            let text = format!("marked by {}", shortened(topic));
            self.legend.add(Symbol::Area(colour), &text);
        }
    }

    /// Tints the cells that a search reached.
    pub fn tint_searched(&mut self, cells: &[Cell]) {
        self.tint_cells(cells, colours::SEARCHED, SEARCHED_OPACITY, "searched");
    }

    /// Blends a colour over cells, with an opacity from 0 to 1. `meaning` is for the legend.
    pub fn tint_cells(&mut self, cells: &[Cell], colour: Colour, opacity: f64, meaning: &str) {
        if cells.is_empty() {
            return;
        }
        let mut is_tinted = vec![false; self.geometry.bounds().len()];
        for &cell in cells.iter().filter(|&&cell| self.geometry.contains(cell)) {
            is_tinted[self.geometry.offset(cell)] = true;
        }
        for position in self.view.pixel_centres() {
            if let Some(cell) = self.cell_at(position)
                && is_tinted[self.geometry.offset(cell)]
            {
                self.map_area.blend_pixel(position, colour, opacity);
            }
        }
        let on_free_space = colours::interpolate(colours::PAPER, colour, opacity);
        self.legend.add(Symbol::Area(on_free_space), meaning);
    }

    fn cell_at(&self, position: Position) -> Option<Cell> {
        self.geometry.cell_at(self.view.point_at(position))
    }

    fn centre_of(&self, cell: Cell) -> Position {
        self.view
            .position_of(self.geometry.world_point(cell.centre()))
    }

    fn cell_width_px(&self) -> f64 {
        self.geometry.resolution() * self.view.pixels_per_metre()
    }
}

fn lethal_colour(costmap: &Costmap, cell: Cell) -> Colour {
    if costmap.is_only_zone(cell) {
        colours::KEEPOUT_CELL
    } else {
        colours::of_cost(LETHAL)
    }
}

fn lethal_cells(costmap: &Costmap) -> impl Iterator<Item = Cell> {
    costmap.rows().enumerate().flat_map(|(y, row)| {
        sparse(row, |cost| cost == LETHAL).map(move |(x, _)| Cell::new(x as i32, y as i32))
    })
}
