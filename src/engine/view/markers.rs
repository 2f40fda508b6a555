//! Draws a `View` as lines and text for RViz.

use super::View;
use super::scale::FittedView;
use super::shapes::{self, Polyline};
use crate::config::Level;
use crate::costmap::Zone;
use crate::grid::{Point, Pose};
use crate::planner::{Blocker, Goal, is_cusp, is_in_reverse};

type Colour = [u8; 3];

const START_COLOUR: Colour = [0, 130, 60];
const GOAL_COLOUR: Colour = [205, 25, 45];
const FORWARD_COLOUR: Colour = [20, 90, 220];
const REVERSE_COLOUR: Colour = [240, 120, 0];
const FOOTPRINT_COLOUR: Colour = [90, 110, 150];
const LABEL_BACKGROUND_COLOUR: Colour = [255, 255, 255];
const INFO_COLOUR: Colour = [20, 90, 220];
const WARNING_COLOUR: Colour = [190, 105, 0];
const ERROR_COLOUR: Colour = [215, 25, 45];

// Sizes are in pixels of the view that shows the whole map.
const LINE_WIDTH_PX: f64 = 3.0;
const THIN_LINE_WIDTH_PX: f64 = 1.3;
const TEXT_HEIGHT_PX: f64 = 21.0;
const ARROWHEAD_LENGTH_PX: f64 = 8.0;
const MIN_ARROW_LENGTH_PX: f64 = 26.0;
const DOT_RADIUS_PX: f64 = 3.0;
const CUSP_RADIUS_PX: f64 = 7.0;
const BLOCKER_RADIUS_PX: f64 = 17.0;
/// Arrowheads and footprints are at least this far apart along a path.
const PATH_SYMBOL_SPACING_PX: f64 = 45.0;
/// Footprints are also at least this many circumscribed radii apart.
const FOOTPRINT_SPACING_RADII: f64 = 1.5;
/// If the view is not fitted to the map, the status is this far from the robot.
const STATUS_OFFSET_PX: f64 = 110.0;
const STATUS_LINE_CHARACTERS: usize = 88;
/// The mean width of a character in RViz's font, as a fraction of the text's height.
const CHARACTER_WIDTH: f64 = 0.45;
/// A path that ends farther than this from its goal is drawn as having a moved goal.
const MIN_GOAL_OFFSET_M: f64 = 0.01;

// The heights above the map in metres, which decide what hides what.
const ZONE_ELEVATION_M: f64 = 0.01;
const LABEL_BACKGROUND_ELEVATION_M: f64 = 0.03;
const PATH_ELEVATION_M: f64 = 0.05;
const POSE_ELEVATION_M: f64 = 0.08;
const LABEL_ELEVATION_M: f64 = 0.1;

/// The topics that have markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerTopic {
    /// The start, the goal, the path and the status.
    Markers,
    Zones,
    Blocker,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Marker {
    pub namespace: &'static str,
    /// Red, green and blue.
    pub colour: Colour,
    pub elevation_m: f64,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Each pair of points is one line segment, as in RViz's `LINE_LIST`.
    Lines { points: Vec<Point>, width_m: f64 },
    /// A filled rectangle, with its size along x and y.
    Rectangle { centre: Point, size_m: [f64; 2] },
    /// Lines of text that are centred on a point. `height_m` is that of one line.
    Text {
        text: String,
        centre: Point,
        height_m: f64,
    },
}

impl View {
    /// All the markers of one topic. They replace those that were published on it before.
    pub fn markers(&self, topic: MarkerTopic) -> Vec<Marker> {
        let mut builder = MarkerBuilder {
            view: self,
            scale: self.scale(),
            markers: Vec::new(),
        };
        match topic {
            MarkerTopic::Markers => {
                builder.draw_path();
                builder.draw_start();
                builder.draw_goal();
                builder.draw_status();
            }
            MarkerTopic::Zones => {
                for zone in self.zones.iter() {
                    builder.draw_zone(zone);
                }
            }
            MarkerTopic::Blocker => {
                if let Some(blocker) = &self.request.blocker {
                    builder.draw_blocker(blocker);
                }
            }
        }
        builder.markers
    }

    fn scale(&self) -> FittedView {
        match self.geometry.as_ref().map(FittedView::of) {
            Some(fitted) if self.is_fitted_to_map => fitted,
            Some(fitted) => fitted.near_default_scale(),
            None => FittedView::default(),
        }
    }

    fn start(&self) -> Option<Pose> {
        self.request.start.or(self.robot)
    }
}

/// How lines are drawn.
#[derive(Clone, Copy)]
struct Pen {
    namespace: &'static str,
    colour: Colour,
    width_px: f64,
    elevation_m: f64,
}

impl Pen {
    fn new(namespace: &'static str, colour: Colour, elevation_m: f64) -> Self {
        Self {
            namespace,
            colour,
            width_px: LINE_WIDTH_PX,
            elevation_m,
        }
    }

    fn thin(self) -> Self {
        Self {
            width_px: THIN_LINE_WIDTH_PX,
            ..self
        }
    }
}

struct MarkerBuilder<'a> {
    view: &'a View,
    scale: FittedView,
    markers: Vec<Marker>,
}

impl MarkerBuilder<'_> {
    fn draw_start(&mut self) {
        if let Some(start) = self.view.start() {
            let pen = Pen::new("start", START_COLOUR, POSE_ELEVATION_M);
            self.draw_pose(pen, start.into());
        }
    }

    /// If the goal was moved, this also draws the footprint at the path's end, and a line to it.
    fn draw_goal(&mut self) {
        let Some(goal) = self.view.request.goal else {
            return;
        };
        let pen = Pen::new("goal", GOAL_COLOUR, POSE_ELEVATION_M);
        self.draw_pose(pen, goal);
        if let Some(&end) = self.view.request.path.last()
            && end.position().distance(goal.point) > MIN_GOAL_OFFSET_M
        {
            let outline = shapes::footprint(&self.view.robot_shape, end);
            self.draw_lines(pen.thin(), [outline, vec![goal.point, end.position()]]);
        }
    }

    fn draw_pose(&mut self, pen: Pen, place: Goal) {
        let pose = place.pose();
        let shape = &self.view.robot_shape;
        let mut polylines = vec![
            shapes::footprint(shape, pose),
            shapes::ring(pose.position(), self.scale.metres(DOT_RADIUS_PX)),
        ];
        if place.heading.is_some() {
            let head_m = self.scale.metres(ARROWHEAD_LENGTH_PX);
            let length_m = (shape.circumscribed_radius() + 2.0 * head_m)
                .max(self.scale.metres(MIN_ARROW_LENGTH_PX));
            polylines.extend(shapes::arrow(pose, length_m, head_m));
        }
        self.draw_lines(pen, polylines);
    }

    /// The arrowheads point in the direction of travel, and each cusp has a ring.
    fn draw_path(&mut self) {
        let view = self.view;
        let path = &view.request.path;
        let spacing_m = self.scale.metres(PATH_SYMBOL_SPACING_PX);
        let mut forwards = Vec::new();
        let mut backwards = Vec::new();
        let mut to_next_arrowhead_m = spacing_m / 2.0;
        for (index, step) in path.windows(2).enumerate() {
            let from = step[0];
            let to = step[1];
            let length_m = from.position().distance(to.position());
            if length_m == 0.0 {
                continue;
            }
            let polylines = if view.has_headings && is_in_reverse(from, to) {
                &mut backwards
            } else {
                &mut forwards
            };
            polylines.push(vec![from.position(), to.position()]);
            to_next_arrowhead_m -= length_m;
            if to_next_arrowhead_m <= 0.0 {
                to_next_arrowhead_m = spacing_m;
                let tip = Pose::new(to.x, to.y, (to.y - from.y).atan2(to.x - from.x));
                polylines.push(shapes::arrowhead(
                    tip,
                    self.scale.metres(ARROWHEAD_LENGTH_PX),
                ));
            }
            if view.has_headings && is_cusp(path, index) {
                let radius_m = self.scale.metres(CUSP_RADIUS_PX);
                polylines.push(shapes::ring(from.position(), radius_m));
            }
        }
        self.draw_lines(Pen::new("path", FORWARD_COLOUR, PATH_ELEVATION_M), forwards);
        self.draw_lines(
            Pen::new("path", REVERSE_COLOUR, PATH_ELEVATION_M),
            backwards,
        );
        self.draw_footprints_along_path();
    }

    fn draw_footprints_along_path(&mut self) {
        let shape = &self.view.robot_shape;
        let spacing_m = (FOOTPRINT_SPACING_RADII * shape.circumscribed_radius())
            .max(self.scale.metres(PATH_SYMBOL_SPACING_PX));
        let mut outlines = Vec::new();
        let mut driven_m = 0.0;
        for step in self.view.request.path.windows(2) {
            driven_m += step[0].position().distance(step[1].position());
            if driven_m >= spacing_m {
                driven_m = 0.0;
                outlines.push(shapes::footprint(shape, step[1]));
            }
        }
        let pen = Pen::new("path", FOOTPRINT_COLOUR, PATH_ELEVATION_M);
        self.draw_lines(pen.thin(), outlines);
    }

    /// RViz's first view is centred on the origin unless it is fitted to the map. The status is then
    /// on that side of the robot.
    fn draw_status(&mut self) {
        let view = self.view;
        let centre = match view.start() {
            _ if view.is_fitted_to_map => self.scale.status_position,
            Some(start) => {
                let offset_m = self.scale.metres(STATUS_OFFSET_PX).copysign(-start.y);
                Point::new(start.x, start.y + offset_m)
            }
            None => Point::default(),
        };
        let mut line_characters = STATUS_LINE_CHARACTERS;
        if !view.is_fitted_to_map {
            // The text may be twice as large in RViz's first view.
            line_characters /= 2;
        }
        let text = textwrap::fill(&view.status.sentence, line_characters);
        let colour = match view.status.level {
            Level::Info => INFO_COLOUR,
            Level::Warning => WARNING_COLOUR,
            Level::Error => ERROR_COLOUR,
        };
        self.draw_label("status", text, colour, centre);
    }

    fn draw_zone(&mut self, zone: &Zone) {
        let pen = Pen::new("lines", zone.colour(), ZONE_ELEVATION_M);
        self.draw_lines(pen.thin(), zone.polylines());
        let corner_count = zone.polygon.len() as f64;
        let mut centre = Point::default();
        for corner in &zone.polygon {
            centre.x += corner.x / corner_count;
            centre.y += corner.y / corner_count;
        }
        self.draw_label("labels", zone.name.clone(), zone.colour(), centre);
    }

    fn draw_blocker(&mut self, blocker: &Blocker) {
        let place = blocker.place;
        let ring = shapes::ring(place, self.scale.metres(BLOCKER_RADIUS_PX));
        self.draw_lines(Pen::new("lines", Blocker::COLOUR, POSE_ELEVATION_M), [ring]);
        let label_offset_m = self.scale.metres(BLOCKER_RADIUS_PX + TEXT_HEIGHT_PX);
        let centre = Point::new(place.x, place.y + label_offset_m);
        self.draw_label("labels", blocker.label(), Blocker::COLOUR, centre);
    }

    /// The label's background is below the path, so it hides only the map and the zones.
    fn draw_label(&mut self, namespace: &'static str, text: String, colour: Colour, centre: Point) {
        let background = Pen::new(
            namespace,
            LABEL_BACKGROUND_COLOUR,
            LABEL_BACKGROUND_ELEVATION_M,
        );
        self.draw_background(background, &text, centre);
        self.draw_text(Pen::new(namespace, colour, LABEL_ELEVATION_M), text, centre);
    }

    fn draw_background(&mut self, pen: Pen, text: &str, centre: Point) {
        let longest_line = text.lines().map(|line| line.chars().count()).max();
        let width_px = (longest_line.unwrap_or(0) + 1) as f64 * CHARACTER_WIDTH * TEXT_HEIGHT_PX;
        let height_px = (text.lines().count() as f64 + 0.3) * TEXT_HEIGHT_PX;
        let size_m = [width_px, height_px].map(|pixels| self.scale.metres(pixels));
        self.push(pen, Shape::Rectangle { centre, size_m });
    }

    /// RViz reports an error for a marker that has no points, or a point that is not finite.
    fn draw_lines(&mut self, pen: Pen, polylines: impl IntoIterator<Item = Polyline>) {
        let mut points: Vec<Point> = Vec::new();
        for polyline in polylines {
            points.extend(polyline.windows(2).flatten());
        }
        if points.is_empty() || !points.iter().all(|point| (point.x + point.y).is_finite()) {
            return;
        }
        let width_m = self.scale.metres(pen.width_px);
        self.push(pen, Shape::Lines { points, width_m });
    }

    fn draw_text(&mut self, pen: Pen, text: String, centre: Point) {
        let shape = Shape::Text {
            text,
            centre,
            height_m: self.scale.metres(TEXT_HEIGHT_PX),
        };
        self.push(pen, shape);
    }

    fn push(&mut self, pen: Pen, shape: Shape) {
        self.markers.push(Marker {
            namespace: pen.namespace,
            colour: pen.colour,
            elevation_m: pen.elevation_m,
            shape,
        });
    }
}
