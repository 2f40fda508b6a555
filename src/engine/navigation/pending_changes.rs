//! Whether a change that the costmap has yet to take in could block a path.

use rustc_hash::FxHashSet;

use crate::costmap::{HitFilter, is_occupied};
use crate::engine::costmap_updater::{CostmapUpdate, GridId};
use crate::engine::snapshot::Snapshot;
use crate::grid::{Cell, Geometry, Point, Pose, Rect};
use crate::params::Params;

/// Looking at more cells than this would take longer than the stop may.
const MAX_LOOKS: f64 = 2e6;

/// When it cannot tell, it says yes.
pub(crate) fn may_block(
    change: &CostmapUpdate,
    path: &[Pose],
    Snapshot {
        costmap, params, ..
    }: &Snapshot,
) -> bool {
    let radius = if params.planner().steering.has_shape() {
        params.robot_shape().circumscribed_radius()
    } else {
        costmap.robot_radius()
    };
    let blocks = |occupancy: i8| {
        let forbids_unknown =
            params.costs().inflate_around_unknown || !params.planner().travel.allow_unknown;
        is_occupied(occupancy, params.costs().lethal_cost_threshold as u8)
            || occupancy == -1 && params.costs().track_unknown_space && forbids_unknown
    };
    match change {
        CostmapUpdate::Observation(placed) => {
            let (seen, geometry) = (placed.observation(), costmap.geometry());
            let seen = HitFilter::new(&seen, params)
                .thinned(geometry)
                .unwrap_or(seen);
            let hits: FxHashSet<Cell> = HitFilter::new(&seen, params)
                .places()
                .filter_map(|at| geometry.cell_at(at))
                .collect();
            let reach = params.layer_config().sources[seen.source].marking_range.max
                + radius
                + 2.0 * geometry.resolution();
            let in_reach = path.iter().filter(|pose| {
                pose.position()
                    .distance(Point::new(seen.origin.x, seen.origin.y))
                    <= reach
            });
            comes_near(
                geometry,
                &in_reach.copied().collect::<Vec<_>>(),
                params,
                |cell| hits.contains(&cell),
            )
        }
        CostmapUpdate::Grid {
            id: slot,
            grid,
            frame,
        } if *frame == Pose::default() => {
            let (geometry, is_map) = (grid.geometry(), matches!(slot, GridId::Map(_)));
            let is_all = *slot == GridId::Map(0)
                && !(params.area().allow_outside_map || params.area().rolling_window);
            let is_obstacle = |cell| {
                Some(grid.data()[geometry.offset(cell)])
                    .is_some_and(|v| blocks(v) && (is_map || v != -1))
            };
            is_all
                && path
                    .iter()
                    .any(|pose| geometry.cell_at(pose.position()).is_none())
                || comes_near(geometry, path, params, is_obstacle)
        }
        // A patch's cells are the costmap's only if that is the one map as it came.
        CostmapUpdate::Patch {
            layer: 0,
            patch: new,
        } if params.layer_config().maps.len() == 1
            && !(params.area().allow_outside_map || params.area().rolling_window) =>
        {
            let is_obstacle = |cell: Cell| {
                let [x, y] = [(cell.x, 0), (cell.y, 1)].map(|(index, axis)| {
                    u32::try_from(i64::from(index) - i64::from(new.corner[axis]))
                        .ok()
                        .filter(|&i| i < new.size[axis])
                });
                x.zip(y)
                    .and_then(|(x, y)| new.data.get(y as usize * new.size[0] as usize + x as usize))
                    .is_some_and(|&v| blocks(v))
            };
            comes_near(costmap.geometry(), path, params, is_obstacle)
        }
        CostmapUpdate::Params(new) => params.diff(new).may_block_a_path(),
        CostmapUpdate::RemoveMask(_)
        | CostmapUpdate::ClearMarks { .. }
        | CostmapUpdate::ForgetMarks { .. }
        | CostmapUpdate::MoveWindow(_)
        | CostmapUpdate::GrowToInclude(_) => false,
        CostmapUpdate::Zones(zones) => zones != costmap.zones(),
        CostmapUpdate::Grid { .. } | CostmapUpdate::Patch { .. } => true,
    }
}

/// Whether inflation would block the cell of any pose, or the outline there touch an obstacle.
fn comes_near(
    geometry: &Geometry,
    path: &[Pose],
    params: &Params,
    is_obstacle: impl Fn(Cell) -> bool,
) -> bool {
    let (robot_shape, has_shape, cell_size) = (
        params.robot_shape(),
        params.planner().steering.has_shape(),
        geometry.resolution(),
    );
    let reach = if has_shape {
        robot_shape.circumscribed_radius() + 2.0 * cell_size
    } else {
        robot_shape.inscribed_radius()
    } / cell_size;
    let is_blocked = |pose: &Pose| {
        let own = Cell::containing(geometry.grid_point(pose.position()));
        let is_under_outline = |cell: Cell| {
            let centre = geometry.world_point(cell.centre());
            robot_shape.distance_to(
                pose.isometry()
                    .inverse_transform_point(&[centre.x, centre.y].into()),
            ) <= cell_size
        };
        Rect::around(own, reach as usize, geometry.bounds())
            .cells()
            .any(|cell| {
                cell.squared_distance(own) as f64 <= reach * reach
                    && is_obstacle(cell)
                    && (!has_shape || is_under_outline(cell))
            })
    };
    path.len() as f64 * (2.0 * reach + 1.0).powi(2) > MAX_LOOKS || path.iter().any(is_blocked)
}
