//! Whether a change that the costmap has yet to take in could block a path.

use rustc_hash::FxHashSet;

use super::world::{Change, Slot, Snapshot};
use crate::costmap::{Marking, is_wall};
use crate::grid::{Cell, Geometry, Point, Pose, Rect};
use crate::params::Params;

/// Looking at more cells than this would take longer than the stop may.
const MAX_LOOKS: f64 = 2e6;

/// When it cannot tell, it says yes.
pub(super) fn may_block(change: &Change, path: &[Pose], Snapshot { costmap, params, .. }: &Snapshot) -> bool {
    let flat = &params.flat;
    let radius = if flat.profile.steering.has_shape() {
        flat.body.circumscribed_radius()
    } else {
        costmap.robot_radius()
    };
    let blocks = |occupancy: i8| {
        let forbids_unknown = flat.costs.inflate_around_unknown || !flat.profile.travel.allow_unknown;
        is_wall(occupancy, flat.costs.lethal_cost_threshold as u8)
            || occupancy == -1 && flat.costs.track_unknown_space && forbids_unknown
    };
    match change {
        Change::Reading(placed) => {
            let (seen, geometry) = (placed.observation(), costmap.geometry());
            let seen = Marking::new(&seen, params).thinned(geometry).unwrap_or(seen);
            let hits: FxHashSet<Cell> =
                Marking::new(&seen, params).places().filter_map(|at| geometry.cell_at(at)).collect();
            let reach =
                params.layout().sources[seen.source].marking_ranges[1] + radius + 2.0 * geometry.resolution();
            let in_reach = path
                .iter()
                .filter(|pose| pose.position().distance(Point::new(seen.origin.x, seen.origin.y)) <= reach);
            comes_near(geometry, &in_reach.copied().collect::<Vec<_>>(), params, |cell| hits.contains(&cell))
        }
        Change::Grid(slot, Some(grid), frame) if *frame == Pose::default() => {
            let (geometry, is_map) = (grid.geometry(), matches!(slot, Slot::Map(_)));
            let is_all = *slot == Slot::Map(0) && !(flat.area.allow_outside_map || flat.area.rolling_window);
            let is_obstacle = |cell| {
                Some(grid.data()[geometry.offset(cell)]).is_some_and(|v| blocks(v) && (is_map || v != -1))
            };
            is_all && path.iter().any(|pose| geometry.cell_at(pose.position()).is_none())
                || comes_near(geometry, path, params, is_obstacle)
        }
        // A patch's cells are the costmap's only if that is the one map as it came.
        Change::Patch(0, new)
            if params.layout().maps.len() == 1
                && !(flat.area.allow_outside_map || flat.area.rolling_window) =>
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
        Change::Settings(new) => {
            let same_layers =
                new.layout().maps == params.layout().maps && new.layout().filters == params.layout().filters;
            !same_layers
                || (&new.flat.body, &new.flat.costs, &new.flat.profile, &new.flat.area)
                    != (&flat.body, &flat.costs, &flat.profile, &flat.area)
        }
        Change::Grid(_, None, _)
        | Change::Clear(..)
        | Change::Forget(_)
        | Change::Window(_)
        | Change::Cover(_) => false,
        Change::Zones(zones) => zones != costmap.zones(),
        Change::Grid(..) | Change::Patch(..) => true,
    }
}

/// Whether inflation would block the cell of any pose, or the outline there touch an obstacle.
fn comes_near(
    geometry: &Geometry,
    path: &[Pose],
    params: &Params,
    is_obstacle: impl Fn(Cell) -> bool,
) -> bool {
    let (body, has_shape, cell_size) =
        (&params.flat.body, params.flat.profile.steering.has_shape(), geometry.resolution());
    let reach =
        if has_shape { body.circumscribed_radius() + 2.0 * cell_size } else { body.inscribed_radius() }
            / cell_size;
    let is_blocked = |pose: &Pose| {
        let own = Cell::containing(geometry.grid_point(pose.position()));
        let is_under_outline = |cell: Cell| {
            let centre = geometry.world_point(cell.centre());
            body.distance_to(pose.isometry().inverse_transform_point(&[centre.x, centre.y].into()))
                <= cell_size
        };
        Rect::around(own, reach as usize, geometry.bounds()).cells().any(|cell| {
            cell.squared_distance(own) as f64 <= reach * reach
                && is_obstacle(cell)
                && (!has_shape || is_under_outline(cell))
        })
    };
    path.len() as f64 * (2.0 * reach + 1.0).powi(2) > MAX_LOOKS || path.iter().any(is_blocked)
}
