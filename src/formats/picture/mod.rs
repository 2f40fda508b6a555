//! Draws a costmap and what happens on it, as a PNG file that can be read alone.
//!
//! `Picture::new` draws the costmap. The methods in `cells`, `paths` and `places` draw on top of it,
//! and each adds its colours to the legend. `Picture::save` adds the names, the axes and the text.

mod axes;
mod canvas;
mod cells;
mod colours;
mod font;
mod labels;
mod legend;
mod page;
mod paths;
mod places;
mod view;
mod zones;

use axes::Axes;
use canvas::{Canvas, Position};
use colours::Colour;
use font::Font;
use labels::Labels;
use legend::Legend;
pub(crate) use places::PlaceKind;
use view::View;

use super::RowOrder;
use crate::costmap::Costmap;
use crate::grid::{Geometry, Point};

/// The height of names, numbers and the legend. It is multiplied by the view's magnification.
const FONT_PX: f64 = 16.0;

/// A colour picture of a costmap, on which paths and other things can be drawn.
pub(crate) struct Picture {
    geometry: Geometry,
    view: View,
    /// The part of the picture that is inside the axes.
    map_area: Canvas,
    font: Font,
    axes: Axes,
    legend: Legend,
    labels: Labels,
    /// The name and the coordinates of each place that is outside `map_area`.
    distant_places: Vec<String>,
}

impl Picture {
    /// Draws a costmap with its zones and its marks. The picture grows to include those of `places`
    /// that lie a little outside the map.
    pub fn new(costmap: &Costmap, order: RowOrder, places: &[Point]) -> Self {
        let view = View::new(costmap.geometry(), order, places);
        let font = Font::new(FONT_PX * view.magnification);
        let mut picture = Self {
            geometry: *costmap.geometry(),
            map_area: Canvas::new(view.width_px, view.height_px),
            axes: Axes::new(&view, &font),
            view,
            font,
            legend: Legend::default(),
            labels: Labels::default(),
            distant_places: Vec::new(),
        };
        picture.draw_costs(costmap);
        picture.axes.draw_grid(&mut picture.map_area);
        for (number, zone) in (1..).zip(costmap.zones().iter()) {
            picture.draw_zone(zone, number);
        }
        picture.draw_marks(costmap);
        picture
    }

    /// A name from a user's file. If the font lacks one of its characters, the name's `number` in
    /// that file is added, so that it can still be told from the others.
    pub fn readable_name(&self, name: &str, number: usize) -> String {
        if self.font.can_show(name) {
            name.into()
        } else {
            format!("{name} (no. {number})")
        }
    }

    /// Joins points in the map's frame by lines. The width is that before magnification.
    fn draw_polyline(&mut self, points: &[Point], width_px: f64, colour: Colour) {
        let positions: Vec<Position> = points
            .iter()
            .map(|&point| self.view.position_of(point))
            .collect();
        self.map_area
            .draw_polyline(&positions, self.magnified(width_px), colour);
    }

    fn magnified(&self, length_px: f64) -> f64 {
        length_px * self.view.magnification
    }
}

#[cfg(test)]
mod tests {
    use super::legend::Symbol;
    use super::*;
    use crate::{OccupancyMap, Params, Pose, Sighting, Site};

    fn colour_at(picture: &mut Picture, point: Point) -> Colour {
        let position = picture.view.position_of(point);
        *picture.map_area.pixel_mut(position).unwrap()
    }

    #[test]
    fn each_topic_has_its_own_colour_on_the_map_and_in_the_legend() {
        let mut params = Params::default();
        let topics = vec!["front".to_string(), "rear".to_string(), "idle".to_string()];
        params.set("scan_topics", topics).unwrap();
        let geometry = Geometry::new(100, 100, 0.05, Pose::default()).unwrap();
        let map = OccupancyMap::new(geometry, vec![0; 100 * 100]).unwrap();
        let mut site = Site::new(map, &params).unwrap();
        let hits = [
            ("front", Point::new(4.02, 2.72)),
            ("rear", Point::new(1.22, 2.72)),
        ];
        for (topic, hit) in hits {
            let sighting = Sighting::new(0.0, Pose::new(2.5, 2.5, 0.0), [2.5, 2.5, 0.2]);
            site.observe(topic, &sighting.hits(&[[hit.x, hit.y, 0.2]]))
                .unwrap();
        }

        let mut picture = Picture::new(&site.costmap(), RowOrder::BottomUp, &[]);
        let colours = hits.map(|(_, hit)| colour_at(&mut picture, hit));
        assert_ne!(colours[0], colours[1]);
        for ((topic, _), colour) in hits.into_iter().zip(colours) {
            let symbol = picture.legend.symbol_of(&format!("marked by {topic}"));
            assert_eq!(symbol, Some(Symbol::Area(colour)));
        }
        assert_eq!(picture.legend.symbol_of("marked by idle"), None);
    }

    #[test]
    fn a_thin_wall_stays_visible_on_a_reduced_and_rotated_map() {
        let geometry = Geometry::new(9000, 20, 0.05, Pose::new(3.0, -7.0, 0.05)).unwrap();
        let walls = [4001, 4102, 4203, 4304];
        let mut cells = vec![0; 9000 * 20];
        for column in walls {
            cells[10 * 9000 + column] = 100;
        }
        let map = OccupancyMap::new(geometry, cells).unwrap();
        let costmap = Costmap::new(&map, &Params::default());
        let mut picture = Picture::new(&costmap, RowOrder::BottomUp, &[]);
        for column in walls {
            let [red, ..] = colour_at(&mut picture, geometry.centre_of([column, 10]));
            assert!(red < 100, "column {column}");
        }
    }
}
