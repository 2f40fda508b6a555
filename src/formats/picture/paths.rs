//! Draws paths, and the robot's footprint along them.

use nalgebra::Vector2;

use super::Picture;
use super::canvas::Position;
use super::colours::{self, Colour};
use super::legend::Symbol;
use crate::grid::{Pose, normalize_angle};
use crate::params::RobotShape;

// These lengths are multiplied by the view's magnification.
const PATH_WIDTH_PX: f64 = 3.5;
const TRACK_WIDTH_PX: f64 = 2.5;
const ARROWHEAD_LINE_WIDTH_PX: f64 = 2.5;
const ARROWHEAD_SPACING_PX: f64 = 140.0;
const FOOTPRINT_LINE_WIDTH_PX: f64 = 1.3;
const END_FOOTPRINT_LINE_WIDTH_PX: f64 = 2.5;

/// How far the robot moves between two drawn footprints, as a multiple of its circumscribed radius.
const FOOTPRINT_SPACING: f64 = 0.7;

impl Picture {
    /// Draws a path with arrowheads. Where the robot reverses, it has another colour.
    pub fn draw_path(&mut self, poses: &[Pose]) {
        let steps: Vec<&[Pose]> = poses.windows(2).collect();
        for stretch in steps.chunk_by(|a, b| is_reversing(a) == is_reversing(b)) {
            let (colour, meaning) = if is_reversing(stretch[0]) {
                (colours::REVERSING, "path in reverse")
            } else {
                (colours::FORWARDS, "path")
            };
            let mut stretch_poses = vec![stretch[0][0]];
            stretch_poses.extend(stretch.iter().map(|step| step[1]));
            self.draw_directed_line(&stretch_poses, PATH_WIDTH_PX, colour, meaning);
        }
    }

    /// Draws a thin grey line, such as where the robot has been. `meaning` is for the legend.
    pub fn draw_track(&mut self, poses: &[Pose], meaning: &str) {
        if poses.len() > 1 {
            self.draw_directed_line(poses, TRACK_WIDTH_PX, colours::TRACK, meaning);
        }
    }

    /// Draws the robot's footprint at intervals along a path.
    pub fn draw_footprints(&mut self, robot_shape: &RobotShape, path: &[Pose]) {
        for pose in footprint_poses(path, robot_shape.circumscribed_radius()) {
            self.draw_footprint(
                robot_shape,
                pose,
                FOOTPRINT_LINE_WIDTH_PX,
                colours::FOOTPRINT,
            );
            self.legend
                .add(Symbol::Line(colours::FOOTPRINT), "footprint");
        }
    }

    /// Draws the footprint in the colour of the start, and optionally in that of the goal.
    pub fn draw_end_footprints(
        &mut self,
        robot_shape: &RobotShape,
        start: Pose,
        goal: Option<Pose>,
    ) {
        self.draw_footprint(
            robot_shape,
            start,
            END_FOOTPRINT_LINE_WIDTH_PX,
            colours::START,
        );
        if let Some(goal) = goal {
            self.draw_footprint(
                robot_shape,
                goal,
                END_FOOTPRINT_LINE_WIDTH_PX,
                colours::GOAL,
            );
        }
    }

    fn draw_footprint(&mut self, shape: &RobotShape, pose: Pose, width_px: f64, colour: Colour) {
        self.draw_polyline(&shape.outline_at(pose), width_px, colour);
    }

    /// Draws a line through the poses, with arrowheads in the direction of travel.
    fn draw_directed_line(&mut self, poses: &[Pose], width_px: f64, colour: Colour, meaning: &str) {
        let mut positions: Vec<Position> = poses
            .iter()
            .map(|pose| self.view.position_of(pose.position()))
            .collect();
        // On a large map, many poses fall on one pixel.
        positions.dedup_by(|next, kept| (*next - *kept).norm() < 1.0);
        self.map_area
            .draw_polyline(&positions, self.magnified(width_px), colour);

        let spacing_px = self.magnified(ARROWHEAD_SPACING_PX);
        let line_width_px = self.magnified(ARROWHEAD_LINE_WIDTH_PX);
        let mut travelled_px = spacing_px / 2.0;
        for step in positions.windows(2) {
            let offset = step[1] - step[0];
            travelled_px += offset.norm();
            if travelled_px >= spacing_px {
                self.map_area
                    .draw_arrowhead(step[1], offset.normalize(), line_width_px, colour);
                travelled_px = 0.0;
            }
        }
        self.legend.add(Symbol::Line(colour), meaning);
    }
}

/// Whether a step between two poses runs against the headings of both. One is not enough, because
/// the first and the last pose of a round robot's path may face anywhere.
fn is_reversing(step: &[Pose]) -> bool {
    let offset = Vector2::new(step[1].x - step[0].x, step[1].y - step[0].y);
    step.iter().all(|pose| {
        let heading = Vector2::new(pose.yaw.cos(), pose.yaw.sin());
        offset.dot(&heading) < -0.5 * offset.norm()
    })
}

/// Chooses the poses along a path at which the footprint is drawn.
///
/// The spacing is measured by how far a point of the footprint can have moved, so that a turn on
/// the spot is drawn too.
fn footprint_poses(path: &[Pose], circumscribed_radius_m: f64) -> Vec<Pose> {
    let spacing_m = FOOTPRINT_SPACING * circumscribed_radius_m;
    let mut poses = Vec::new();
    let mut moved_m = 0.0;
    for step in path.windows(2) {
        let from = step[0];
        let to = step[1];
        let translation_m = from.position().distance(to.position());
        let rotation_rad = normalize_angle(to.yaw - from.yaw).abs();
        moved_m += translation_m + circumscribed_radius_m * rotation_rad;
        if moved_m >= spacing_m {
            poses.push(to);
            moved_m = 0.0;
        }
    }
    poses
}
