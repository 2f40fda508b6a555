//! Keeps what a planner has computed from a costmap, such as distances to obstacles, for the next
//! plan.
//!
//! A sensor changes only a small area of the costs. Only the values near that area are dropped, so
//! most of them survive from plan to plan. A value is the same whether it comes from the cache or
//! is computed again, so a path never depends on earlier plans.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::grid::Rect;

/// The cache holds this many grids at most. A robot needs two for each padding, and one for each set
/// of cost settings that it plans with.
const MAX_GRIDS: usize = 16;

/// A grid of values that are computed from the costs when they are first read.
pub(crate) trait CachedGrid: Any + Send + Sync {
    /// Drops every value that may depend on a cost in `area`.
    fn invalidate(&mut self, area: Rect);
}

#[derive(Default)]
pub(crate) struct GridCache {
    /// The grid that was asked for most recently is last.
    grids: Mutex<Vec<Arc<dyn CachedGrid>>>,
}

impl GridCache {
    /// The grid of type `T` for which `is_wanted` is true. If there is none, `create` makes it.
    pub fn get_or_create<T: CachedGrid>(
        &self,
        is_wanted: impl Fn(&T) -> bool,
        create: impl FnOnce() -> T,
    ) -> Arc<T> {
        let mut grids = self.grids.lock().unwrap_or_else(PoisonError::into_inner);
        let found = grids.iter().enumerate().find_map(|(index, grid)| {
            let grid: Arc<dyn Any + Send + Sync> = grid.clone();
            let grid = grid.downcast::<T>().ok()?;
            is_wanted(&grid).then_some((index, grid))
        });
        let grid = if let Some((index, grid)) = found {
            grids.remove(index);
            grid
        } else {
            Arc::new(create())
        };
        if grids.len() == MAX_GRIDS {
            grids.remove(0);
        }
        grids.push(grid.clone());
        grid
    }

    /// Must be called whenever the costs in `area` change.
    pub fn invalidate(&mut self, area: Rect) {
        let grids = self.grids.get_mut().unwrap_or_else(PoisonError::into_inner);
        // A grid that someone else still holds cannot be changed, so it leaves the cache.
        grids.retain_mut(|grid| {
            Arc::get_mut(grid)
                .map(|grid| grid.invalidate(area))
                .is_some()
        });
    }
}

/// A copy starts empty, because a costmap is only copied in order to be changed.
impl Clone for GridCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for GridCache {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("GridCache").finish_non_exhaustive()
    }
}
