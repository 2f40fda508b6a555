//! Counts the changes of route, and those that were soon undone.

use super::floor::{Xy, nearest};

/// A path that leaves the last by more metres than this takes another route.
const ANOTHER_ROUTE: f64 = 1.0;
const SOON: f64 = 3.0;

#[derive(Default)]
pub struct Routes {
    pub changes: usize,
    pub undone: usize,
    /// The first path, and each that began another route.
    pub taken: Vec<Vec<Xy>>,
    current: Vec<Xy>,
    /// The route before the last change, and the time of that.
    left: Option<(Vec<Xy>, f64)>,
}

impl Routes {
    pub fn note(&mut self, path: &[Xy], time: f64) {
        if path.is_empty() {
            return;
        }
        let new: Vec<Xy> = path.iter().step_by(5).copied().collect();
        // In that time the robot cannot have driven beyond these first points.
        let leaves = |old: &[Xy], skip| {
            new.iter()
                .skip(skip)
                .any(|&point| nearest(old, point).1 > ANOTHER_ROUTE)
        };
        if self.current.is_empty() {
            self.taken.push(new.clone());
        } else if leaves(&self.current, 0) {
            self.changes += 1;
            self.undone += usize::from(
                self.left
                    .as_ref()
                    .is_some_and(|(old, at)| time - at <= SOON && !leaves(old, 8)),
            );
            self.left = Some((std::mem::take(&mut self.current), time));
            self.taken.push(new.clone());
        }
        self.current = new;
    }
}
