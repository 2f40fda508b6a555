//! Draws the picture of one request and its result.

use std::path::Path;

use crate::formats::{FileError, Picture, PlaceKind, RowOrder};
use crate::grid::Cell;
use crate::planner::path_checker_for;
use crate::{Blocker, Costmap, Goal, Params, Point, Pose};

/// What the picture of a request shows.
pub(super) struct PlanDrawing<'a> {
    /// It brings its zones and its sensors' marks with it.
    pub costmap: &'a Costmap,
    pub params: &'a Params,
    pub start: Goal,
    pub waypoints: &'a [Goal],
    pub goals: &'a [Goal],
    /// The poses of the plan, if there is one.
    pub path: Option<&'a [Pose]>,
    pub blocker: Option<&'a Blocker>,
    /// The cells that the search reached.
    pub searched: Option<&'a [Cell]>,
    /// Where the robot has been, with the oldest pose first.
    pub track: Option<&'a [Pose]>,
    pub sentence: &'a str,
    pub row_order: RowOrder,
}

/// Writes the picture as a PNG file. The caller must have checked that `file` is not an input.
pub(super) fn draw_plan(drawing: &PlanDrawing, file: &Path) -> Result<(), FileError> {
    let places = [&[drawing.start], drawing.waypoints, drawing.goals].concat();
    let points: Vec<Point> = places.iter().map(|place| place.point).collect();
    let path = drawing.path.unwrap_or_default();
    let robot_shape = drawing.costmap.robot_shape();
    let uses_heading = path_checker_for(drawing.params.planner(), robot_shape).uses_heading();

    let mut picture = Picture::new(drawing.costmap, drawing.row_order, &points);
    picture.tint_searched(drawing.searched.unwrap_or_default());
    let mut start = drawing.start;
    if uses_heading {
        // A start with no yaw is planned for as facing along x, and the picture shows that.
        start = start.pose().into();
        picture.draw_footprints(robot_shape, path);
        picture.draw_end_footprints(robot_shape, start.pose(), final_pose(drawing));
    }
    picture.draw_track(drawing.track.unwrap_or_default(), "the robot's track");
    picture.draw_path(path);
    if let Some(blocker) = drawing.blocker {
        picture.draw_blocker(blocker);
    }
    for (number, &waypoint) in (1..).zip(drawing.waypoints) {
        picture.draw_place(PlaceKind::Waypoint, waypoint, &format!("via {number}"));
    }
    if let [goal] = drawing.goals {
        picture.draw_place(PlaceKind::Goal, *goal, "goal");
    } else {
        // Goals count from 0, as `goal_index` does.
        for (index, &goal) in drawing.goals.iter().enumerate() {
            picture.draw_place(PlaceKind::Goal, goal, &format!("goal {index}"));
        }
    }
    picture.draw_place(PlaceKind::Start, start, "start");
    picture.save(drawing.sentence, file)
}

/// The end of the path. With no path it is the first goal, if that has a heading.
fn final_pose(drawing: &PlanDrawing) -> Option<Pose> {
    if let Some(path) = drawing.path {
        return path.last().copied();
    }
    let goal = drawing.goals.first()?;
    goal.heading.is_some().then(|| goal.pose())
}
