//! Keeps the robot's *body*, which is its footprint without the padding, clear during an escape.

use nalgebra::Vector2;

use crate::grid::{Cell, GridPoint};
use crate::hybrid_astar::{CollisionChecker, GridPose};

/// The offsets from the centre of a cell to its corners.
const CELL_CORNERS: [[f64; 2]; 4] = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];

/// What the body is clear of at the start, and so must stay clear of.
pub(super) enum BodyRule<'a> {
    /// Every obstacle. The checker is for the body.
    AllObstacles(Box<CollisionChecker<'a>>),
    /// Everything except sensor marks, which can be a cell thicker than their obstacle. The checker
    /// is for the padded footprint.
    MapOnly(&'a CollisionChecker<'a>),
    /// The body overlaps an obstacle of the map already.
    Nothing,
}

impl<'a> BodyRule<'a> {
    pub fn new(checker: &'a CollisionChecker<'a>, start: &GridPose) -> Self {
        let body_checker = checker.without_padding();
        if body_checker.fits(start) {
            Self::AllObstacles(Box::new(body_checker))
        } else if body_touches_map(checker, start) {
            Self::Nothing
        } else {
            Self::MapOnly(checker)
        }
    }

    /// Whether the robot may move from `from`, which is an allowed pose, to `to`.
    pub fn allows_step(&self, from: &GridPose, to: &GridPose) -> bool {
        match self {
            Self::AllObstacles(body_checker) => body_checker.is_clear(&[*from, *to]),
            Self::MapOnly(checker) => {
                !body_touches_map(checker, &from.halfway_to(to)) && !body_touches_map(checker, to)
            }
            Self::Nothing => true,
        }
    }
}

/// Whether a corner of the body is in an obstacle cell that is not a sensor mark, or a corner of
/// such a cell is in the body.
fn body_touches_map(checker: &CollisionChecker, pose: &GridPose) -> bool {
    let costmap = checker.costmap;
    let shape = costmap.robot_shape();
    let resolution = costmap.geometry().resolution();
    let is_static_obstacle =
        |cell: Cell| checker.distance_field.is_obstacle(cell) && !costmap.is_mark(cell);
    let mut body_corners = shape
        .corners()
        .into_iter()
        .map(|corner_m| pose.transform_point(Vector2::from(corner_m) / resolution));
    if body_corners.any(|corner| is_static_obstacle(Cell::containing(corner))) {
        return true;
    }

    let padding_cells = shape.footprint_padding / resolution;
    let is_in_body = |point: GridPoint| {
        let in_robot_frame = pose.rotate_to_robot(point - pose.at);
        checker.footprint.depth_of(in_robot_frame) > padding_cells
    };
    let centre = Cell::containing(checker.incentre_at(pose));
    // The two extra cells allow for rounding the radius and the centre to whole cells.
    let radius = checker.footprint.circumscribed_radius as i32 + 2;
    (-radius..=radius)
        .flat_map(|dy| (-radius..=radius).map(move |dx| centre.shifted(dx, dy)))
        .filter(|&cell| is_static_obstacle(cell))
        .flat_map(|cell| CELL_CORNERS.map(|offset| cell.centre() + Vector2::from(offset)))
        .any(is_in_body)
}
