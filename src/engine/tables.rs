//! When to build landmark tables: once the map has been still for a moment.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::report::{Level, Report};
use super::situation::Situation;
use super::time::Moment;
use crate::costmap::model::{CostModel, Graph};
use crate::costmap::{StaticCostsId, StaticLayers};
use crate::search::{Landmarks, Limits};

const STILL_FOR: Duration = Duration::from_secs(1);

/// All that tables depend on. Sensor marks change none of it.
#[derive(Clone, Copy, PartialEq)]
struct Recipe {
    costs: StaticCostsId,
    model: CostModel,
    count: usize,
}

#[derive(Default)]
pub(super) struct Tables {
    wanted: Option<Recipe>,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Off,
    Waiting(Moment),
    /// The flag abandons the job.
    Building(Arc<AtomicBool>),
    Ready(Arc<Landmarks>),
}

impl Tables {
    /// Gives the snapshot the tables that fit it, if there are any.
    pub fn advance(&mut self, situation: &mut Situation) -> Option<TablesJob> {
        let snapshot = situation.snapshot.as_mut()?;
        // A rolling window would outdate them sooner than they are built.
        let is_futile =
            snapshot.params.flat.area.rolling_window || snapshot.usual_profile().steering.has_shape();
        let count =
            if is_futile { 0 } else { Landmarks::count(&snapshot.costmap, &snapshot.params.flat.tables) };
        let recipe = Recipe {
            costs: snapshot.costmap.static_id(),
            model: CostModel::new(&snapshot.usual_profile().travel),
            count,
        };
        if self.wanted.replace(recipe) != Some(recipe) {
            if let State::Building(abandon) = &self.state {
                abandon.store(true, Ordering::Relaxed);
            }
            let (state, status, message) = match count {
                0 => (
                    State::Off,
                    "off",
                    "landmarks, landmark_memory_mb, rolling_window or motion_model allows none",
                ),
                _ => (
                    State::Waiting(situation.now.moment()),
                    "building",
                    "plans are optimal meanwhile, but slower",
                ),
            };
            self.state = state;
            situation.journal.record("landmarks", Report::new(Level::Info, status, message));
        }
        snapshot.landmarks = if let State::Ready(tables) = &self.state { Some(tables.clone()) } else { None };

        let State::Waiting(since) = self.state else { return None };
        let layers =
            (situation.now.since(since) >= STILL_FOR).then(|| situation.backlog.static_layers())??;
        let abandon = Arc::<AtomicBool>::default();
        self.state = State::Building(abandon.clone());
        Some(TablesJob { layers, recipe, abandon })
    }

    pub fn finish(&mut self, built: BuiltTables, situation: &mut Situation) {
        if self.wanted == Some(built.recipe) && !built.abandon.load(Ordering::Relaxed) {
            self.state = built.tables.map_or(State::Off, |tables| State::Ready(Arc::new(tables)));
            let message = format!("{} landmarks", built.recipe.count);
            situation.journal.record("landmarks", Report::new(Level::Info, "ready", message));
        }
    }
}

pub(super) struct TablesJob {
    layers: StaticLayers,
    recipe: Recipe,
    abandon: Arc<AtomicBool>,
}

pub(super) struct BuiltTables {
    tables: Option<Landmarks>,
    recipe: Recipe,
    abandon: Arc<AtomicBool>,
}

impl TablesJob {
    pub fn run(self) -> BuiltTables {
        let Self { layers, recipe, abandon } = self;
        let (costs, limits) = (layers.costs(), Limits { cancel: Some(&abandon), ..Limits::NONE });
        let tables = Landmarks::build(&Graph::new(&costs, recipe.model), recipe.count, limits);
        BuiltTables { tables, recipe, abandon }
    }
}
