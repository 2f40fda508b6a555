//! Counts how often the robot is sent along another route, and how often that is soon undone.
//!
//! A *route* is a way around the obstacles. Paths that differ only slightly follow the same route.

use super::geometry::Xy;

/// A path takes another route if it gets farther than this from the last path.
const ROUTE_WIDTH: f64 = 1.0;
/// A change counts as undone if the old route is taken again within this many seconds.
const UNDO_TIME: f64 = 3.0;
/// Paths are compared at every fifth pose.
const POSES_PER_SAMPLE: usize = 5;
/// Within `UNDO_TIME`, the robot can have left the old route by at most this many samples.
const SAMPLES_TO_REJOIN: usize = 8;

#[derive(Default)]
pub struct RouteChanges {
    pub changes: usize,
    pub undone: usize,
    /// The first path, and each path that began another route.
    pub taken: Vec<Vec<Xy>>,
    current: Vec<Xy>,
    /// The route before the last change, and the time of that change.
    previous: Option<(Vec<Xy>, f64)>,
}

impl RouteChanges {
    pub fn add_path(&mut self, path: &[Xy], time: f64) {
        if path.is_empty() {
            return;
        }
        let new: Vec<Xy> = path.iter().step_by(POSES_PER_SAMPLE).copied().collect();
        if self.current.is_empty() {
            self.taken.push(new.clone());
        } else if !follows(&new, &self.current) {
            self.changes += 1;
            let after_rejoining = new.get(SAMPLES_TO_REJOIN..).unwrap_or_default();
            if let Some((previous, changed_at)) = &self.previous
                && time - changed_at <= UNDO_TIME
                && follows(after_rejoining, previous)
            {
                self.undone += 1;
            }
            self.previous = Some((std::mem::take(&mut self.current), time));
            self.taken.push(new.clone());
        }
        self.current = new;
    }
}

/// Whether every point of `path` is near to some point of `route`.
fn follows(path: &[Xy], route: &[Xy]) -> bool {
    let is_near_route = |point: &Xy| route.iter().any(|old| (old - point).norm() <= ROUTE_WIDTH);
    path.iter().all(is_near_route)
}
