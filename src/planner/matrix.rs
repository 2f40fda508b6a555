//! The travel costs between all of a site's stations.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::{Goal, PlanError, Planner, Problem, Request};
use crate::block_astar::{Dijkstra, GoalArea, Limits};
use crate::costmap::Costmap;
use crate::costmap::cost::{CostModel, Graph};
use crate::grid::Cell;
use crate::params::{Params, PlannerConfig};

/// A matrix of them takes 64 MB.
pub(crate) const MAX_STATIONS: usize = 2000;
const PROGRESS_EVERY: Duration = Duration::from_millis(50);

/// What `Planner::plan` would find between two stations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trip {
    /// Its `grid_cost`.
    pub cost: f64,
    /// The metres of the path that has this cost, so for a round robot before smoothing.
    pub length: f64,
}

impl Trip {
    const NO_WAY: Self = Self {
        cost: f64::INFINITY,
        length: f64::INFINITY,
    };
}

#[derive(Default)]
pub(crate) struct Matrix {
    /// By start, and then by goal.
    pub rows: Vec<Vec<Trip>>,
    /// The trips that are given as having no way because their search ran out of time.
    timeouts: usize,
}

impl Matrix {
    pub fn warning(&self) -> Option<String> {
        (self.timeouts > 0).then(|| {
            format!(
                "{} trips are given as having no way because max_planning_time ran out",
                self.timeouts
            )
        })
    }
}

/// Works on all cores. `progress` hears how many rows are done, and stops the work by returning false.
pub(crate) fn matrix(
    costmap: &Costmap,
    params: &Params,
    stations: &[Goal],
    mut progress: impl FnMut(usize) -> bool,
) -> Option<Matrix> {
    let (cancel, next, timeouts) = (
        AtomicBool::new(false),
        AtomicUsize::new(0),
        AtomicUsize::new(0),
    );
    let site = Stations::new(costmap, params.planner(), stations, &cancel, &timeouts);
    let (mut rows, (sender, finished)) = (vec![Vec::new(); stations.len()], channel());
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        for sender in vec![sender; cores.min(stations.len())] {
            let (site, next) = (&site, &next);
            scope.spawn(move || {
                let mut workspace = Default::default();
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for number in numbers
                    .take_while(|&n| n < stations.len() && !site.cancel.load(Ordering::Relaxed))
                {
                    drop(sender.send((number, site.row(stations[number], &mut workspace))));
                }
            });
        }
        let mut done = 0;
        loop {
            match finished.recv_timeout(PROGRESS_EVERY) {
                Ok((number, row)) => (rows[number], done) = (row, done + 1),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if !progress(done) {
                cancel.store(true, Ordering::Relaxed);
                break;
            }
        }
    });
    (!cancel.load(Ordering::Relaxed)).then(|| Matrix {
        rows,
        timeouts: timeouts.load(Ordering::Relaxed),
    })
}

/// Why a station is not a plain place to start from and arrive at, if it is not.
pub(crate) fn station_warning(costmap: &Costmap, params: &Params, station: Goal) -> Option<String> {
    let (mut exact, mut planner) = (params.clone(), Planner::default());
    exact.set("tolerance", 0).ok()?;
    exact.set("max_escape_distance", 0).ok()?;
    let request = Request::new(station.pose(), station.point).heading(station.heading);
    match planner.plan(costmap, &exact, &request).err()? {
        PlanError::StartOutsideMap(_) => Some("it is outside the map".into()),
        error => Some(
            planner
                .blocker()
                .map_or_else(|| error.to_string(), |blocker| blocker.words.clone()),
        ),
    }
}

struct Stations<'a> {
    graph: Graph<'a>,
    config: &'a PlannerConfig,
    goals: &'a [Goal],
    /// For each, the cells at which a round robot's path may end, in order of preference.
    ends: Vec<Vec<Cell>>,
    targets: Vec<Cell>,
    cancel: &'a AtomicBool,
    timeouts: &'a AtomicUsize,
}

impl<'a> Stations<'a> {
    fn new(
        costmap: &'a Costmap,
        config: &'a PlannerConfig,
        goals: &'a [Goal],
        cancel: &'a AtomicBool,
        timeouts: &'a AtomicUsize,
    ) -> Self {
        let graph = Graph::new(costmap, CostModel::new(&config.travel));
        let areas = goals
            .iter()
            .map(|goal| GoalArea::new(costmap.geometry(), goal.point, &config.search));
        let ends: Vec<_> = areas
            .map(|area| area.map(|area| area.ends(&graph)).unwrap_or_default())
            .collect();
        let targets = ends.concat();
        Self {
            graph,
            config,
            goals,
            ends,
            targets,
            cancel,
            timeouts,
        }
    }

    fn row(&self, from: Goal, (dijkstra, planner): &mut (Dijkstra, Planner)) -> Vec<Trip> {
        let request = Request::new(from.pose(), from.point).cancel_on(self.cancel);
        let problem = Problem {
            costmap: self.graph.costmap,
            config: self.config,
            request,
            elapsed: &Duration::default,
        };
        if self.config.steering.has_shape() {
            self.goals
                .iter()
                .map(|&goal| self.drive(&problem.between(from.pose(), goal), planner))
                .collect()
        } else {
            self.spread(&problem, dijkstra)
        }
    }

    /// A round robot needs one search for a whole row, or one for each way out of a blocked start.
    fn spread(&self, problem: &Problem, dijkstra: &mut Dijkstra) -> Vec<Trip> {
        let (mut row, cell_size) = (
            vec![Trip::NO_WAY; self.goals.len()],
            problem.costmap.geometry().resolution(),
        );
        let limits = Limits {
            cancel: Some(self.cancel),
            ..Limits::NONE
        };
        for escape in problem.escapes(&self.graph).unwrap_or_default() {
            if dijkstra
                .reach(&self.graph, escape[escape.len() - 1], &self.targets, limits)
                .is_err()
            {
                break;
            }
            let way_out: f64 = escape
                .windows(2)
                .map(|w| (w[0].squared_distance(w[1]) as f64).sqrt())
                .sum();
            let toll = problem.line_costs().steps_cost(&escape);
            for (trip, ends) in row
                .iter_mut()
                .zip(&self.ends)
                .filter(|(trip, _)| trip.cost.is_infinite())
            {
                if let Some((cost, length)) = ends
                    .iter()
                    .find_map(|&end| dijkstra.measure(&self.graph, end))
                {
                    *trip = Trip {
                        cost: (toll + cost) * cell_size,
                        length: (way_out + length) * cell_size,
                    };
                }
            }
        }
        row
    }

    fn drive(&self, problem: &Problem, planner: &mut Planner) -> Trip {
        let began = Instant::now();
        let outcome = problem.limits().check().ok().map(|()| {
            planner.solve(&Problem {
                elapsed: &|| began.elapsed(),
                ..*problem
            })
        });
        self.timeouts.fetch_add(
            matches!(outcome, Some(Err(PlanError::Timeout(_)))).into(),
            Ordering::Relaxed,
        );
        outcome
            .and_then(Result::ok)
            .map_or(Trip::NO_WAY, |plan| Trip {
                cost: plan.grid_cost,
                length: plan.length,
            })
    }
}
