//! Decides when to build landmark tables.
//!
//! Building them takes as long as many plans, so it waits until the map has stopped changing, or
//! until the searches without tables have done more work than building them would. Old tables stay
//! in use meanwhile if they are still admissible, which they are when costs have only risen.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::effects::Effects;
use super::snapshot::Snapshot;
use super::status::diagnostic_status::DiagnosticStatus;
use super::status::diagnostics::Diagnostics;
use super::time::{Moment, Now};
use crate::block_astar::{Landmarks, Limits};
use crate::config::Level;
use crate::costmap::cost::{CostModel, Graph};
use crate::costmap::{CostsVersion, StaticCosts};
use crate::planner::{Effort, backend_for};

/// The map must stay unchanged for at least this long before tables are built.
const MIN_DELAY: Duration = Duration::from_secs(1);
/// Map changes that are closer together than this probably come from SLAM, and more will follow.
/// The delay is then twice the time between the last two changes.
const MAX_SLAM_PERIOD: Duration = Duration::from_secs(15);
/// Building one landmark's table for 100 cells takes about as long as this many expansions.
const EXPANSIONS_PER_100_CELLS: usize = 4;

/// Everything that the tables depend on. Sensor marks change none of it.
#[derive(Clone, Copy, PartialEq)]
struct LandmarkKey {
    costs: CostsVersion,
    model: CostModel,
    count: usize,
}

impl LandmarkKey {
    fn for_snapshot(snapshot: &Snapshot) -> Self {
        let config = snapshot.usual_config();
        // A rolling window moves on before its tables could be finished.
        let is_rolling = snapshot.params.area().rolling_window;
        let backend = backend_for(config, snapshot.params.robot_shape());
        let count = if backend.uses_landmarks() && !is_rolling {
            Landmarks::count(&snapshot.costmap, snapshot.params.landmarks())
        } else {
            0
        };
        Self {
            costs: snapshot.costmap.static_version(),
            model: CostModel::new(&config.travel),
            count,
        }
    }
}

#[derive(Default)]
pub(crate) struct LandmarkScheduler {
    /// The tables that the newest snapshot should have.
    wanted: Option<LandmarkKey>,
    state: State,
    /// The newest tables that are admissible. They may be for older costs.
    tables: Option<Arc<Landmarks>>,
    last_costs_change: Option<Moment>,
    /// The expansions of all searches since the costs last changed.
    expansions: u64,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Waiting {
        since: Moment,
        delay: Duration,
    },
    Building {
        cancel: Arc<AtomicBool>,
    },
}

impl LandmarkScheduler {
    /// Gives the snapshot the tables that fit it, and returns a job if new ones are due.
    pub fn poll(
        &mut self,
        snapshot: &mut Snapshot,
        now: Now,
        effects: &mut Effects,
    ) -> Option<LandmarkJob> {
        let key = LandmarkKey::for_snapshot(snapshot);
        let graph = Graph::new(&snapshot.costmap, key.model);
        self.tables
            .take_if(|tables| key.count == 0 || !tables.fit(&graph));
        snapshot.landmarks.clone_from(&self.tables);
        let cell_count = snapshot.costmap.geometry().bounds().len();
        if self.wanted != Some(key) {
            self.schedule(key, now);
            self.report_schedule(key, &mut effects.diagnostics);
        }

        let State::Waiting { since, delay } = self.state else {
            return None;
        };
        let build_expansions = cell_count * key.count * EXPANSIONS_PER_100_CELLS / 100;
        let would_pay_off = self.tables.is_none() && self.expansions > build_expansions as u64;
        if now.since(since) < delay && !would_pay_off {
            return None;
        }
        let static_costs = effects.updates.static_costs()?;
        let cancel = Arc::<AtomicBool>::default();
        self.state = State::Building {
            cancel: cancel.clone(),
        };
        Some(LandmarkJob {
            static_costs,
            key,
            cancel,
        })
    }

    /// Cancels the job for the tables that were wanted before, and starts the delay for new ones.
    fn schedule(&mut self, key: LandmarkKey, now: Now) {
        if let State::Building { cancel } = &self.state {
            cancel.store(true, Ordering::Relaxed);
        }
        let mut delay = MIN_DELAY;
        if self.wanted.is_none_or(|old| old.costs != key.costs) {
            if let Some(last_change) = self.last_costs_change
                && now.since(last_change) < MAX_SLAM_PERIOD
            {
                delay = delay.max(2 * now.since(last_change));
            }
            self.last_costs_change = Some(now.moment());
            self.expansions = 0;
        }
        self.wanted = Some(key);
        self.state = if key.count == 0 {
            State::Idle
        } else {
            State::Waiting {
                since: now.moment(),
                delay,
            }
        };
    }

    fn report_schedule(&self, key: LandmarkKey, diagnostics: &mut Diagnostics) {
        let (status, message) = if key.count == 0 {
            let message =
                "landmarks, landmark_memory_mb, rolling_window or motion_model allows none";
            ("off", message)
        } else if self.tables.is_none() {
            let message =
                "they wait for the map to be still; plans are optimal meanwhile, but slower";
            ("building", message)
        } else {
            ("ready", "the tables from before the last change still hold")
        };
        let status = DiagnosticStatus::new(Level::Info, status, message);
        diagnostics.set("landmarks", status);
    }

    /// Counts the work of a search that has finished.
    pub fn count_search(&mut self, effort: Effort) {
        self.expansions += effort.expansions;
    }

    pub fn handle_result(&mut self, result: LandmarkResult, diagnostics: &mut Diagnostics) {
        if self.wanted != Some(result.key) || result.cancel.load(Ordering::Relaxed) {
            return;
        }
        self.state = State::Idle;
        self.tables = result.tables.map(Arc::new);
        let message = format!("{} landmarks", result.key.count);
        let status = DiagnosticStatus::new(Level::Info, "ready", message);
        diagnostics.set("landmarks", status);
    }
}

/// The job that builds the tables.
pub(crate) struct LandmarkJob {
    static_costs: StaticCosts,
    key: LandmarkKey,
    cancel: Arc<AtomicBool>,
}

pub(crate) struct LandmarkResult {
    tables: Option<Landmarks>,
    key: LandmarkKey,
    cancel: Arc<AtomicBool>,
}

impl LandmarkJob {
    pub fn run(self) -> LandmarkResult {
        let costmap = self.static_costs.costs();
        let graph = Graph::new(&costmap, self.key.model);
        let limits = Limits {
            cancel: Some(&self.cancel),
            ..Limits::NONE
        };
        LandmarkResult {
            tables: Landmarks::build(&graph, self.key.count, limits),
            key: self.key,
            cancel: self.cancel,
        }
    }
}
