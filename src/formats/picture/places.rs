//! Draws single places: the start, waypoints, goals, stations and the blocker.

use super::Picture;
use super::colours::{self, Colour};
use super::legend::Symbol;
use crate::planner::{Blocker, Goal};

// These lengths are multiplied by the view's magnification.
const DOT_RADIUS_PX: f64 = 6.5;
const DOT_BORDER_PX: f64 = 1.5;
const HEADING_LENGTH_PX: f64 = 30.0;
const HEADING_LINE_WIDTH_PX: f64 = 3.0;
const BLOCKER_RADIUS_PX: f64 = 22.0;
const BLOCKER_LINE_WIDTH_PX: f64 = 4.0;

#[derive(Clone, Copy)]
pub(crate) enum PlaceKind {
    Start,
    Waypoint,
    Goal,
    Station,
    /// A station that has no path to or from any other.
    CutOffStation,
}

impl PlaceKind {
    fn colour_and_meaning(self) -> (Colour, &'static str) {
        match self {
            Self::Start => (colours::START, "start"),
            Self::Waypoint => (colours::WAYPOINT, "waypoint"),
            Self::Goal => (colours::GOAL, "goal"),
            Self::Station => (colours::STATION, "station"),
            Self::CutOffStation => (
                colours::CUT_OFF_STATION,
                "station with no path to or from another",
            ),
        }
    }
}

impl Picture {
    /// Draws a dot with a name, and with an arrow if the place has a heading. A place that is too
    /// far outside the map is named under the legend instead.
    pub fn draw_place(&mut self, kind: PlaceKind, place: Goal, name: &str) {
        let centre = self.view.position_of(place.point);
        if !self.map_area.contains(centre) {
            self.distant_places
                .push(format!("{name} at {}", place.point));
            return;
        }
        let (colour, meaning) = kind.colour_and_meaning();
        let radius_px = self.magnified(DOT_RADIUS_PX);
        let outer_radius_px = self.magnified(DOT_RADIUS_PX + DOT_BORDER_PX);
        self.map_area
            .draw_dot(centre, outer_radius_px, colours::PAPER);
        self.map_area.draw_dot(centre, radius_px, colour);
        self.labels.keep_clear(centre, outer_radius_px);
        if let Some(yaw) = place.heading {
            let direction = self.view.direction_of(yaw);
            let tip = centre + direction * self.magnified(HEADING_LENGTH_PX);
            let width_px = self.magnified(HEADING_LINE_WIDTH_PX);
            self.map_area
                .draw_polyline(&[centre, tip], width_px, colour);
            self.map_area
                .draw_arrowhead(tip, direction, width_px, colour);
            self.labels
                .keep_clear(tip - direction * radius_px, outer_radius_px);
        }
        self.labels.add(name, centre);
        self.legend.add(Symbol::Dot(colour), meaning);
    }

    /// Draws a ring around the place that blocks the path. The place itself stays visible.
    pub fn draw_blocker(&mut self, blocker: &Blocker) {
        let centre = self.view.position_of(blocker.place);
        if !self.map_area.contains(centre) {
            return;
        }
        let radius_px = self.magnified(BLOCKER_RADIUS_PX);
        let width_px = self.magnified(BLOCKER_LINE_WIDTH_PX);
        self.map_area
            .draw_ring(centre, radius_px, width_px, Blocker::COLOUR);
        // Only the middle is kept clear, so that a blocked start or goal still has room for its name.
        self.labels
            .keep_clear(centre, self.magnified(DOT_RADIUS_PX));
        self.legend
            .add(Symbol::Ring(Blocker::COLOUR), "what blocks the way");
    }
}
