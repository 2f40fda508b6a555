//! Decides which points a costmap with `allow_outside_map` must reach beyond its usual edge.
//!
//! The costmap grows as soon as a start or a goal lies outside it. It shrinks again when nothing has
//! asked for that point for a while, because one distant goal can make it very large.

use std::collections::BTreeMap;
use std::time::Duration;

use super::snapshot::Snapshot;
use super::time::{Moment, Now};
use crate::grid::Point;

/// A point is kept for this long after it was last asked for. The active goal asks at every poll,
/// and Nav2's behaviour trees plan or check their path once a second.
const KEEP_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct OutsidePoints {
    /// The latest request in each square metre. The costmap leaves more room than that around a
    /// point, so the earlier ones need not be kept.
    requests: BTreeMap<[i64; 2], PointRequest>,
    /// The points that the costmap was last told to include.
    included: Vec<Point>,
    /// When the costmap was last told.
    included_at: Moment,
}

struct PointRequest {
    point: Point,
    at: Moment,
}

impl OutsidePoints {
    /// Records that these points are needed now. If the costmap must grow for them, returns all the
    /// points that it must include.
    pub fn request(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        snapshot: &Snapshot,
        now: Now,
    ) -> Option<Vec<Point>> {
        let costmap = &snapshot.costmap;
        let is_always_covered = |point: Point| {
            let first_map = costmap.static_maps().geometry(0);
            !snapshot.params.area().rolling_window
                && first_map.is_some_and(|map| map.cell_at(point).is_some())
        };
        let mut must_grow = false;
        for point in points {
            if (point.x + point.y).is_finite() && !is_always_covered(point) {
                let at = now.moment();
                self.requests
                    .insert(square_of(point), PointRequest { point, at });
                // The costmap cannot grow to a point that is too far away. If such a point has
                // already been requested, it is not requested again.
                must_grow |= costmap.cost_at(point).is_none() && !self.included.contains(&point);
            }
        }
        must_grow.then(|| self.include_requested(now))
    }

    /// Forgets the old requests. If the costmap may now shrink, returns the points that it must
    /// still include.
    pub fn expire(&mut self, now: Now) -> Option<Vec<Point>> {
        self.requests
            .retain(|_, request| now.since(request.at) < KEEP_TIME);
        let is_requested = |&point: &Point| self.requests.contains_key(&square_of(point));
        let may_shrink =
            now.since(self.included_at) >= KEEP_TIME && !self.included.iter().all(is_requested);
        may_shrink.then(|| self.include_requested(now))
    }

    /// The newest point is last.
    fn include_requested(&mut self, now: Now) -> Vec<Point> {
        let mut requests: Vec<&PointRequest> = self.requests.values().collect();
        requests.sort_by_key(|request| request.at);
        self.included = requests.iter().map(|request| request.point).collect();
        self.included_at = now.moment();
        self.included.clone()
    }
}

fn square_of(point: Point) -> [i64; 2] {
    [point.x.floor() as i64, point.y.floor() as i64]
}
