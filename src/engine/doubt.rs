//! Whether a change that the costmap has yet to take in could block a path.

use rustc_hash::FxHashSet;

use super::world::{Change, Slot, Snapshot};
use crate::costmap::{Marking, is_wall};
use crate::grid::{Cell, Geometry, Point, Pose, Rect};

/// Looking at more cells than this would take longer than the stop may.
const MAX_LOOKS: f64 = 2e6;

/// When it cannot tell, it says yes.
pub(super) fn may_block(
    change: &Change,
    path: &[Point],
    Snapshot { costmap, params, .. }: &Snapshot,
) -> bool {
    let (flat, radius) = (&params.flat, costmap.robot_radius());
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
            let in_reach =
                path.iter().filter(|point| point.distance(Point::new(seen.origin.x, seen.origin.y)) <= reach);
            comes_near(geometry, &in_reach.copied().collect::<Vec<_>>(), radius, |cell| hits.contains(&cell))
        }
        Change::Grid(slot, Some(grid), frame) if *frame == Pose::default() => {
            let (geometry, is_map) = (grid.geometry(), matches!(slot, Slot::Map(_)));
            let is_all = *slot == Slot::Map(0) && !(flat.area.allow_outside_map || flat.area.rolling_window);
            let is_obstacle = |cell| {
                Some(grid.data()[geometry.offset(cell)]).is_some_and(|v| blocks(v) && (is_map || v != -1))
            };
            is_all && path.iter().any(|&point| geometry.cell_at(point).is_none())
                || comes_near(geometry, path, radius, is_obstacle)
        }
        // A patch's cells are the costmap's only if that is the one map as it came.
        Change::Patch(0, patch)
            if params.layout().maps.len() == 1
                && !(flat.area.allow_outside_map || flat.area.rolling_window) =>
        {
            let is_obstacle = |cell: Cell| {
                let [x, y] = [(cell.x, 0), (cell.y, 1)].map(|(index, axis)| {
                    u32::try_from(i64::from(index) - i64::from(patch.corner[axis]))
                        .ok()
                        .filter(|&i| i < patch.size[axis])
                });
                x.zip(y)
                    .and_then(|(x, y)| patch.data.get(y as usize * patch.size[0] as usize + x as usize))
                    .is_some_and(|&v| blocks(v))
            };
            comes_near(costmap.geometry(), path, radius, is_obstacle)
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
        Change::Grid(..) | Change::Patch(..) => true,
    }
}

/// Whether inflation would block the cell of any point.
fn comes_near(geometry: &Geometry, path: &[Point], radius: f64, is_obstacle: impl Fn(Cell) -> bool) -> bool {
    let reach = radius / geometry.resolution();
    let is_blocked = |own: Cell| {
        let mut around = Rect::around(own, reach as usize, geometry.bounds()).cells();
        around.any(|cell| cell.squared_distance(own) as f64 <= reach * reach && is_obstacle(cell))
    };
    path.len() as f64 * (2.0 * reach + 1.0).powi(2) > MAX_LOOKS
        || path.iter().any(|&point| is_blocked(Cell::containing(geometry.grid_point(point))))
}
