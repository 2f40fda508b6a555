//! Decides when to build landmark tables.
//!
//! Building them takes as long as many plans, so it waits until the map has stopped changing, or
//! until the searches without tables have done more work than building them would. Old tables stay
//! in use meanwhile if they are still admissible, which they are when costs have only risen.
//!
//! The *static* tables ignore sensor marks, so marks make their bounds weaker. Whenever the searches
//! among marks have done as much work as a build, a second set is built with the marks that have
//! stayed in place. Searches use that set until one of those marks goes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::incidents::LandmarkSource;
use super::snapshot::Snapshot;
use super::status::diagnostic_status::DiagnosticStatus;
use super::status::diagnostics::Diagnostics;
use super::time::{Moment, Now};
use crate::block_astar::{Landmarks, Limits};
use crate::config::Level;
use crate::costmap::cost::{CostModel, Graph};
use crate::costmap::{CostFloor, Costmap, CostsVersion, StaticCosts};
use crate::planner::{Effort, backend_for};

/// The map must stay unchanged for at least this long before tables are built.
const MIN_DELAY: Duration = Duration::from_secs(1);
/// Map changes that are closer together than this probably come from SLAM, and more will follow.
/// The delay is then twice the time between the last two changes.
const MAX_SLAM_PERIOD: Duration = Duration::from_secs(15);
/// Building one landmark's table for 100 cells takes about as long as this many expansions.
const EXPANSIONS_PER_100_CELLS: usize = 4;
/// The tables include a mark only if it is in two snapshots this far apart, which leaves out
/// people who walk.
const MIN_MARK_AGE: Duration = Duration::from_secs(3);

/// Everything that the static tables depend on. Sensor marks change none of it.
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
    /// The newest static tables that are admissible. They may be for older costs.
    tables: Option<Tables>,
    /// The newest tables with sensor marks. `None` if there are none that are admissible.
    tables_with_marks: Option<Tables>,
    last_costs_change: Option<Moment>,
    /// The expansions of all searches since the static costs last changed or tables were built.
    expansions: u64,
}

struct Tables {
    landmarks: Arc<Landmarks>,
    source: LandmarkSource,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Waiting {
        since: Moment,
        delay: Duration,
    },
    /// The static tables are ready. Tables with marks are due when `MIN_MARK_AGE` has passed.
    WatchingMarks {
        since: Moment,
        earlier_costmap: Arc<Costmap>,
    },
    Building {
        cancel: Arc<AtomicBool>,
    },
}

impl LandmarkScheduler {
    /// Gives the snapshot the tables that fit it, and drops those that do not.
    pub fn attach_tables(&mut self, snapshot: &mut Snapshot, diagnostics: &mut Diagnostics) {
        let key = LandmarkKey::for_snapshot(snapshot);
        let graph = Graph::new(&snapshot.costmap, key.model);
        let is_unusable = |tables: &mut Tables| key.count == 0 || !tables.landmarks.fit(&graph);
        self.tables.take_if(is_unusable);
        if self.tables_with_marks.take_if(is_unusable).is_some() && self.wanted == Some(key) {
            self.report_tables(key, diagnostics);
        }
        let best_tables = self.tables_with_marks.as_ref().or(self.tables.as_ref());
        snapshot.landmarks = best_tables.map(|tables| tables.landmarks.clone());
        snapshot.landmark_source = best_tables.map(|tables| tables.source.clone());
    }

    /// Gives the snapshot the tables that fit it, and returns a job if new ones are due.
    /// `static_costs` returns `None` if they cannot be had just now.
    pub fn poll(
        &mut self,
        snapshot: &mut Snapshot,
        now: Now,
        static_costs: impl FnOnce() -> Option<StaticCosts>,
        diagnostics: &mut Diagnostics,
    ) -> Option<LandmarkJob> {
        self.attach_tables(snapshot, diagnostics);
        let key = LandmarkKey::for_snapshot(snapshot);
        if self.wanted != Some(key) {
            self.schedule(key, now);
            self.report_schedule(key, diagnostics);
        }

        let cell_count = snapshot.costmap.geometry().bounds().len();
        let build_expansions = cell_count * key.count * EXPANSIONS_PER_100_CELLS / 100;
        let would_pay_off = self.expansions > build_expansions as u64;
        let marked_costmaps = match &self.state {
            State::Waiting { since, delay }
                if now.since(*since) >= *delay || (would_pay_off && self.tables.is_none()) =>
            {
                Vec::new()
            }
            State::WatchingMarks {
                since,
                earlier_costmap,
            } if now.since(*since) >= MIN_MARK_AGE => {
                vec![earlier_costmap.clone(), snapshot.costmap.clone()]
            }
            State::Idle if would_pay_off && can_use_tables_with_marks(snapshot, key) => {
                self.state = State::WatchingMarks {
                    since: now.moment(),
                    earlier_costmap: snapshot.costmap.clone(),
                };
                return None;
            }
            _ => return None,
        };
        let static_costs = static_costs()?;
        // The memory budget has no room for a third set of tables.
        self.tables_with_marks = None;
        let cancel = Arc::<AtomicBool>::default();
        self.state = State::Building {
            cancel: cancel.clone(),
        };
        Some(LandmarkJob {
            static_costs,
            marked_costmaps,
            key,
            cancel,
        })
    }

    /// Makes a job that is running end soon. Its result will be ignored.
    pub fn cancel_job(&mut self) {
        if let State::Building { cancel } = &self.state {
            cancel.store(true, Ordering::Relaxed);
        }
    }

    /// Cancels the job for the tables that were wanted before, and starts the delay for new ones.
    fn schedule(&mut self, key: LandmarkKey, now: Now) {
        self.cancel_job();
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
        self.expansions = 0;
        if result.has_marks {
            self.tables_with_marks = result.tables;
        } else {
            self.tables = result.tables;
            self.tables_with_marks = None;
        }
        self.report_tables(result.key, diagnostics);
    }

    fn report_tables(&self, key: LandmarkKey, diagnostics: &mut Diagnostics) {
        let mut message = format!("{} landmarks", key.count);
        if self.tables_with_marks.is_some() {
            message += ", with the sensor marks that have stayed in place";
        }
        let status = DiagnosticStatus::new(Level::Info, "ready", message);
        diagnostics.set("landmarks", status);
    }
}

/// Whether sensors have changed the snapshot's costs, and a second set of tables fits in memory.
fn can_use_tables_with_marks(snapshot: &Snapshot, key: LandmarkKey) -> bool {
    let costmap = &snapshot.costmap;
    key.count > 0
        && costmap.version() != costmap.static_version()
        && 2 * key.count <= Landmarks::affordable_count(costmap, snapshot.params.landmarks())
}

/// The job that builds the tables.
pub(crate) struct LandmarkJob {
    static_costs: StaticCosts,
    /// The tables include the marks that all of these have. It is empty for the static tables.
    marked_costmaps: Vec<Arc<Costmap>>,
    key: LandmarkKey,
    cancel: Arc<AtomicBool>,
}

pub(crate) struct LandmarkResult {
    /// `None` if the job was cancelled, or if it was for marks and none had stayed in place.
    tables: Option<Tables>,
    has_marks: bool,
    key: LandmarkKey,
    cancel: Arc<AtomicBool>,
}

impl LandmarkJob {
    pub fn run(self) -> LandmarkResult {
        let has_marks = !self.marked_costmaps.is_empty();
        let mut costs = self.static_costs.costs();
        let floor = CostFloor::build_and_apply(&mut costs, self.marked_costmaps);
        let limits = Limits {
            cancel: Some(&self.cancel),
            ..Limits::NONE
        };
        let landmarks = if has_marks && floor.is_empty() {
            None
        } else {
            let graph = Graph::new(&costs, self.key.model);
            Landmarks::build(&graph, floor, self.key.count, limits)
        };
        let tables = landmarks.map(|landmarks| Tables {
            landmarks: Arc::new(landmarks),
            source: LandmarkSource {
                costs: Arc::new(costs),
                table_count: self.key.count,
                allow_unknown: self.key.model.allow_unknown,
            },
        });
        LandmarkResult {
            tables,
            has_marks,
            key: self.key,
            cancel: self.cancel,
        }
    }
}
