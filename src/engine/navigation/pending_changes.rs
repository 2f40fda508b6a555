//! Tells whether an update that the costmap has not applied yet could block a path.
//!
//! Inflating a large map takes longer than the robot may drive on unchecked. So while the costmap
//! is behind, the raw update is compared with the path. Whenever that comparison is not possible,
//! the answer is that the update may block the path.

use std::f64::consts::SQRT_2;

use rustc_hash::FxHashSet;

use crate::costmap::{HitFilter, Preprocessor, UNKNOWN_OCCUPANCY, is_occupied};
use crate::engine::costmap_updater::{CostmapUpdate, GridId};
use crate::engine::inputs::sensor_msgs::LocatedMessage;
use crate::engine::snapshot::Snapshot;
use crate::engine::time::Now;
use crate::engine::update_queue::{MAX_COSTMAP_LAG, UpdateQueue};
use crate::grid::{Cell, Geometry, OccupancyMap, Patch, Point, Pose, Rect};
use crate::params::{Params, PlannerConfig};
use crate::planner::path_checker_for;

/// Reading more cells than this, or comparing them with poses more often, would delay the robot's
/// stop too long.
const MAX_CHECKS: usize = 4_000_000;
/// The cells around this many consecutive poses are read together.
const POSES_PER_GROUP: usize = 32;

/// Only about this many points of a cloud are checked, because more would delay the robot's stop.
/// A cube of 0.1 m at 2.5 m still has several of them.
const MAX_POINTS_TO_CHECK: usize = 10_000;

/// A path, with what is needed to tell whether an update may block it.
pub(crate) struct PathAhead<'a> {
    /// The poses that the robot has yet to drive, without an escape.
    pub poses: &'a [Pose],
    pub snapshot: &'a Snapshot,
    pub config: &'a PlannerConfig,
}

impl PathAhead<'_> {
    /// Whether the path may be blocked by an update that a new plan would wait for: one that is
    /// overdue or committed, and not in the snapshot yet.
    pub fn may_be_blocked_by_late_update(&self, updates: &UpdateQueue, now: Now) -> bool {
        let required_revision = updates.required_revision(now);
        let when_all_are_overdue = Now {
            steady: now.steady + MAX_COSTMAP_LAG,
            ..now
        };
        updates
            .overdue(when_all_are_overdue)
            .filter(|queued| queued.revision <= required_revision)
            .any(|queued| self.may_be_blocked_by(&queued.update))
    }

    pub fn may_be_blocked_by(&self, update: &CostmapUpdate) -> bool {
        let params = self.params();
        match update {
            CostmapUpdate::Observation(message) => self.is_near_hits(message),
            CostmapUpdate::Grid { id, grid, frame } => {
                let is_in_global_frame = *frame == Pose::default();
                !is_in_global_frame || self.is_blocked_in_grid(*id, grid)
            }
            CostmapUpdate::Patch { layer, patch } => self.is_blocked_in_patch(*layer, patch),
            CostmapUpdate::Params(new) => params.diff(new).may_block_a_path(),
            CostmapUpdate::Zones(zones) => zones != self.snapshot.costmap.zones(),
            CostmapUpdate::MoveMarksWithRobot(_) => true,
            CostmapUpdate::RemoveMask(_)
            | CostmapUpdate::AcceptSlimObjectsAsOwnParts { .. }
            | CostmapUpdate::ClearMapUnderRobot(_)
            | CostmapUpdate::ClearMarks { .. }
            | CostmapUpdate::ForgetMarks { .. }
            | CostmapUpdate::MoveWindow(_)
            | CostmapUpdate::GrowToInclude(_) => false,
        }
    }

    fn is_near_hits(&self, message: &LocatedMessage) -> bool {
        let params = self.params();
        let geometry = self.snapshot.costmap.geometry();
        let mut preprocessor = Preprocessor::clone(&self.snapshot.preprocessor);
        let sample = message.observation(MAX_POINTS_TO_CHECK);
        let (observation, _trail) = preprocessor.process(sample, params, geometry);
        let hit_cells: FxHashSet<Cell> = HitFilter::new(&observation, params)
            .marked_points()
            .filter_map(|hit| geometry.cell_at(hit))
            .collect();

        // Only the poses that are within the sensor's range can be affected.
        let source = &params.layer_config().sources[observation.source];
        let sensor = Point::new(observation.origin.x, observation.origin.y);
        let reach_m = source.marking_range.max
            + self.blocking_distance_m(geometry)
            + 2.0 * geometry.resolution();
        let mut poses_in_reach = self.poses.to_vec();
        poses_in_reach.retain(|pose| pose.position().distance(sensor) <= reach_m);
        self.is_near_obstacle(geometry, &poses_in_reach, |cell| hit_cells.contains(&cell))
    }

    /// `grid` is a map or a keepout mask in the global frame.
    fn is_blocked_in_grid(&self, id: GridId, grid: &OccupancyMap) -> bool {
        let geometry = grid.geometry();
        let is_off_grid = |pose: &Pose| geometry.cell_at(pose.position()).is_none();
        if id == GridId::Map(0)
            && self.costmap_ends_with_first_map()
            && self.poses.iter().any(is_off_grid)
        {
            return true;
        }
        let is_mask = matches!(id, GridId::Mask(_));
        self.is_near_obstacle(geometry, self.poses, |cell| {
            let occupancy = grid.data()[geometry.offset(cell)];
            // An unknown cell of a mask is not part of any keepout zone.
            if is_mask && occupancy == UNKNOWN_OCCUPANCY {
                return false;
            }
            self.is_obstacle(occupancy)
        })
    }

    fn is_blocked_in_patch(&self, layer: usize, patch: &Patch) -> bool {
        let Some(geometry) = self.snapshot.costmap.static_maps().geometry(layer) else {
            return true;
        };
        self.is_near_obstacle(geometry, self.poses, |cell| {
            occupancy_in_patch(patch, cell).is_some_and(|occupancy| self.is_obstacle(occupancy))
        })
    }

    /// Whether a cell for which `is_obstacle` holds may block any of the poses.
    fn is_near_obstacle(
        &self,
        geometry: &Geometry,
        poses: &[Pose],
        is_obstacle: impl Fn(Cell) -> bool,
    ) -> bool {
        let robot_shape = self.params().robot_shape();
        let checker = path_checker_for(self.config, robot_shape);
        let costmap = &self.snapshot.costmap;
        let costmap_cell_m = costmap.geometry().resolution();
        // A map that the costmap is made from may have other cells. An obstacle in it then grows to
        // the costmap's cells, by up to their diagonal.
        let is_projected =
            geometry != costmap.geometry() && costmap.static_maps().has_map_on(geometry);
        let growth_m = if is_projected {
            SQRT_2 * costmap_cell_m
        } else {
            0.0
        };
        let resolution = geometry.resolution() + growth_m;
        let reach_cells = (self.blocking_distance_m(geometry) + growth_m) / geometry.resolution();
        let cell_of = |pose: Pose| Cell::containing(geometry.grid_point(pose.position()));
        let may_block = |pose: Pose, pose_cell: Cell, cell: Cell| {
            let is_in_reach = cell.squared_distance(pose_cell) as f64 <= reach_cells * reach_cells;
            is_in_reach
                && checker.may_block(
                    robot_shape,
                    resolution,
                    pose,
                    geometry.world_point(cell.centre()),
                )
        };
        // The path has already been checked against the obstacles that the costmap has.
        let fits_in_costmap_cells = geometry == costmap.geometry()
            || (is_projected && geometry.resolution() <= costmap_cell_m);
        let is_in_costmap = |cell: Cell| {
            let costmap_cell = costmap
                .geometry()
                .cell_at(geometry.world_point(cell.centre()));
            fits_in_costmap_cells && costmap_cell.is_some_and(|cell| costmap.is_inflated(cell))
        };
        let is_new_obstacle = |&cell: &Cell| is_obstacle(cell) && !is_in_costmap(cell);

        let mut check_count = 0;
        for group in poses.chunks(POSES_PER_GROUP) {
            let pose_cells: Vec<Cell> = group.iter().map(|&pose| cell_of(pose)).collect();
            let surroundings = pose_cells
                .iter()
                .map(|&cell| Rect::around(cell, reach_cells as usize, geometry.bounds()))
                .filter(|area| area.len() > 0);
            let Some(area) = surroundings.reduce(Rect::union) else {
                continue;
            };
            check_count += area.len();
            if check_count > MAX_CHECKS {
                return true;
            }
            for cell in area.cells().filter(is_new_obstacle) {
                check_count += group.len();
                let mut poses = group.iter().zip(&pose_cells);
                if poses.any(|(&pose, &pose_cell)| may_block(pose, pose_cell, cell)) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether the robot must keep away from a map cell with this value.
    fn is_obstacle(&self, occupancy: i8) -> bool {
        let costs = self.params().costs();
        if occupancy == UNKNOWN_OCCUPANCY && costs.track_unknown_space {
            return costs.inflate_around_unknown || !self.config.travel.allow_unknown;
        }
        is_occupied(occupancy, costs.lethal_cost_threshold as u8)
    }

    /// Whether the costmap has the same edges as the map of the first static layer.
    fn costmap_ends_with_first_map(&self) -> bool {
        let area = self.params().area();
        !area.allow_outside_map && !area.rolling_window
    }

    fn blocking_distance_m(&self, geometry: &Geometry) -> f64 {
        let robot_shape = self.params().robot_shape();
        let checker = path_checker_for(self.config, robot_shape);
        checker.blocking_distance_m(robot_shape, geometry.resolution())
    }

    fn params(&self) -> &Params {
        &self.snapshot.params
    }
}

/// The value that a patch gives to a cell of its map. `None` if the cell is outside the patch.
fn occupancy_in_patch(patch: &Patch, cell: Cell) -> Option<i8> {
    let [first_column, first_row] = patch.corner.map(i64::from);
    let [width, height] = patch.size.map(i64::from);
    let column = i64::from(cell.x) - first_column;
    let row = i64::from(cell.y) - first_row;
    if !(0..width).contains(&column) || !(0..height).contains(&row) {
        return None;
    }
    let index = row as usize * width as usize + column as usize;
    patch.data.get(index).copied()
}
