//! When to build landmark tables: once the map looks like staying as it is, or plans would repay them.
//!
//! Tables that still hold, because costs have only risen, are used until better ones are ready.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::context::Context;
use super::status::diagnostic_status::DiagnosticStatus;
use super::time::Moment;
use crate::block_astar::{Landmarks, Limits};
use crate::config::Level;
use crate::costmap::cost::{CostModel, Graph};
use crate::costmap::{CostsVersion, StaticCosts};
use crate::planner::Effort;

const STILL_FOR: Duration = Duration::from_secs(1);
/// Changes that come sooner than this after one another are a stream, as from SLAM. It has ended once
/// twice its last pause has passed.
const STREAM: Duration = Duration::from_secs(15);
/// The tiles that a search visits in the time that a landmark takes for a hundred cells.
const VISITS_A_HUNDRED_CELLS: usize = 4;

/// All that tables depend on. Sensor marks change none of it.
#[derive(Clone, Copy, PartialEq)]
struct LandmarkKey {
    costs: CostsVersion,
    model: CostModel,
    count: usize,
}

#[derive(Default)]
pub(crate) struct Tables {
    wanted: Option<LandmarkKey>,
    state: State,
    built: Option<Arc<Landmarks>>,
    /// When the costs last changed.
    changed: Option<Moment>,
    /// The tiles that searches have visited since then.
    visits: u64,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    /// Since when, and for how long.
    Waiting(Moment, Duration),
    /// The flag abandons the job.
    Building(Arc<AtomicBool>),
}

impl Tables {
    /// Gives the snapshot the tables that fit it, if there are any.
    pub fn advance(&mut self, context: &mut Context) -> Option<TablesJob> {
        let snapshot = context.snapshot.as_mut()?;
        // A rolling window would outdate them sooner than they are built.
        let is_futile =
            snapshot.params.area().rolling_window || snapshot.usual_profile().steering.has_shape();
        let count = if is_futile {
            0
        } else {
            Landmarks::count(&snapshot.costmap, snapshot.params.landmarks())
        };
        let recipe = LandmarkKey {
            costs: snapshot.costmap.static_version(),
            model: CostModel::new(&snapshot.usual_profile().travel),
            count,
        };
        let graph = Graph::new(&snapshot.costmap, recipe.model);
        self.built
            .take_if(|tables| count == 0 || !tables.fit(&graph));
        snapshot.landmarks.clone_from(&self.built);
        let build_cost =
            snapshot.costmap.geometry().bounds().len() * count * VISITS_A_HUNDRED_CELLS / 100;
        if self.wanted != Some(recipe) {
            self.want(recipe, context);
        }

        let State::Waiting(since, pause) = self.state else {
            return None;
        };
        let is_due = context.now.since(since) >= pause
            || self.built.is_none() && self.visits > build_cost as u64;
        let layers = is_due.then(|| context.updates.static_costs())??;
        let abandon = Arc::<AtomicBool>::default();
        self.state = State::Building(abandon.clone());
        Some(TablesJob {
            layers,
            recipe,
            abandon,
        })
    }

    fn want(&mut self, recipe: LandmarkKey, Context { now, journal, .. }: &mut Context) {
        if let State::Building(abandon) = &self.state {
            abandon.store(true, Ordering::Relaxed);
        }
        let mut pause = STILL_FOR;
        if self
            .wanted
            .replace(recipe)
            .is_none_or(|old| old.costs != recipe.costs)
        {
            let last_pause = self.changed.replace(now.moment()).map(|at| now.since(at));
            pause = pause.max(
                2 * last_pause
                    .filter(|&pause| pause < STREAM)
                    .unwrap_or_default(),
            );
            self.visits = 0;
        }
        self.state = if recipe.count == 0 {
            State::Idle
        } else {
            State::Waiting(now.moment(), pause)
        };
        let (status, message) = match (recipe.count, &self.built) {
            (0, _) => (
                "off",
                "landmarks, landmark_memory_mb, rolling_window or motion_model allows none",
            ),
            (_, None) => (
                "building",
                "they wait for the map to be still; plans are optimal meanwhile, but slower",
            ),
            (_, Some(_)) => ("ready", "the tables from before the last change still hold"),
        };
        journal.record(
            "landmarks",
            DiagnosticStatus::new(Level::Info, status, message),
        );
    }

    pub fn note_search(&mut self, effort: Effort) {
        self.visits += effort.expansions;
    }

    pub fn finish(&mut self, built: BuiltTables, context: &mut Context) {
        if self.wanted == Some(built.recipe) && !built.abandon.load(Ordering::Relaxed) {
            (self.state, self.built) = (State::Idle, built.tables.map(Arc::new));
            let message = format!("{} landmarks", built.recipe.count);
            context.journal.record(
                "landmarks",
                DiagnosticStatus::new(Level::Info, "ready", message),
            );
        }
    }
}

pub(crate) struct TablesJob {
    layers: StaticCosts,
    recipe: LandmarkKey,
    abandon: Arc<AtomicBool>,
}

pub(crate) struct BuiltTables {
    tables: Option<Landmarks>,
    recipe: LandmarkKey,
    abandon: Arc<AtomicBool>,
}

impl TablesJob {
    pub fn run(self) -> BuiltTables {
        let Self {
            layers,
            recipe,
            abandon,
        } = self;
        let (costs, limits) = (
            layers.costs(),
            Limits {
                cancel: Some(&abandon),
                ..Limits::NONE
            },
        );
        let tables = Landmarks::build(&Graph::new(&costs, recipe.model), recipe.count, limits);
        BuiltTables {
            tables,
            recipe,
            abandon,
        }
    }
}
