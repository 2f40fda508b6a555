//! The travel matrix: the cost and the length of the path between every two stations.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::backend::backend_for;
use super::error::PlanError;
use super::problem::Problem;
use super::request::{Goal, Request};
use super::workspace::Workspace;
use crate::block_astar::Stopwatch;
use crate::costmap::Costmap;
use crate::params::{Params, PlannerConfig};

/// The matrix of this many stations takes 64 MB.
pub(crate) const MAX_STATIONS: usize = 2000;
/// The longest time between two reports of progress.
const PROGRESS_PERIOD: Duration = Duration::from_millis(50);

/// What [`Planner::plan`](crate::Planner::plan) would find from one station to another. Both numbers
/// are infinite if there is no path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trip {
    /// The plan's `grid_cost`.
    pub cost: f64,
    /// The length in metres of the path that has this cost. For a round robot, that is the path
    /// before smoothing.
    pub length: f64,
}

impl Trip {
    pub(super) const NO_PATH: Self = Self {
        cost: f64::INFINITY,
        length: f64::INFINITY,
    };
}

/// The trips between all pairs of stations, as [`matrix`] finds them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Matrix {
    /// `rows[start][goal]` is the trip between the stations with those indices.
    pub rows: Vec<Vec<Trip>>,
    /// How many trips are given as having no path only because their search ran out of time.
    pub timeouts: usize,
    /// A sentence for each station that is blocked or outside the map, and one for any timeouts.
    pub warnings: Vec<String>,
}

/// Why a matrix was not computed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MatrixError {
    /// There are too many stations. The field is their number.
    #[error("there are {0} stations, and the limit is {MAX_STATIONS}")]
    TooManyStations(usize),
    /// The station with this index has a coordinate that is not finite.
    #[error("station {0} must have a finite x and y")]
    NotFinite(usize),
    /// The costmap lacks its zones or its keepout mask, because their file could not be used.
    #[error("{0}")]
    BadSettings(String),
}

/// The stations of a matrix, and what the trips between them are planned on.
#[derive(Clone, Copy)]
pub(crate) struct MatrixProblem<'a> {
    pub costmap: &'a Costmap,
    pub config: &'a PlannerConfig,
    pub stations: &'a [Goal],
    pub cancel: &'a AtomicBool,
}

impl<'a> MatrixProblem<'a> {
    /// The problem of one trip.
    pub(super) fn trip(self, from: Goal, to: Goal, elapsed: Stopwatch<'a>) -> Problem<'a> {
        Problem {
            costmap: self.costmap,
            config: self.config,
            request: Request::new(from.pose(), to.point)
                .heading(to.heading)
                .cancel_on(self.cancel),
            elapsed,
        }
    }

    pub(super) fn is_cancelled(self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }
}

/// The trips from one station to every station.
pub(crate) struct MatrixRow {
    pub trips: Vec<Trip>,
    /// How many of the trips ran out of time.
    pub timeouts: usize,
}

/// Computes the row of the station that it is given.
pub(crate) type RowSolver<'a> = Box<dyn FnMut(Goal) -> MatrixRow + 'a>;

/// Finds the cost and the length of the trip from every station to every other, on all cores.
///
/// A round robot needs about one search for each station, and a robot with a footprint needs one
/// for each pair. As a start, a station with no heading faces along the x axis.
///
/// ```
/// use astar_planner::{Costmap, MapFile, Params, Point, matrix};
///
/// let params = Params::default();
/// let costmap = Costmap::new(&MapFile::load("config/sim/warehouse.yaml")?.map, &params);
/// let stations = [Point::new(1.0, 0.8).into(), Point::new(4.0, 0.8).into()];
/// let trip = matrix(&costmap, &params, &stations)?.rows[0][1];
/// assert!((trip.length - 3.0).abs() < 0.1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If there are over 2,000 stations, one is not finite, or the costmap's files could not be used.
/// A trip with no path is not an error.
pub fn matrix(
    costmap: &Costmap,
    params: &Params,
    stations: &[Goal],
) -> Result<Matrix, MatrixError> {
    matrix_with_progress(costmap, params, stations, |_| true).map(Option::unwrap_or_default)
}

/// Like `matrix`, with the `progress` of `compute_trips`.
pub(crate) fn matrix_with_progress(
    costmap: &Costmap,
    params: &Params,
    stations: &[Goal],
    progress: impl FnMut(usize) -> bool,
) -> Result<Option<Matrix>, MatrixError> {
    if let Some(cause) = &costmap.settings_error {
        return Err(MatrixError::BadSettings(cause.clone()));
    }
    if stations.len() > MAX_STATIONS {
        return Err(MatrixError::TooManyStations(stations.len()));
    }
    let mut warnings = Vec::new();
    for (index, &station) in stations.iter().enumerate() {
        if !(station.point.x.is_finite() && station.point.y.is_finite()) {
            return Err(MatrixError::NotFinite(index));
        }
        if let Some(warning) = station_warning(costmap, params, station) {
            warnings.push(format!("station {index} at {}: {warning}", station.point));
        }
    }
    let Some(mut matrix) = compute_trips(costmap, params, stations, progress) else {
        return Ok(None);
    };
    warnings.append(&mut matrix.warnings);
    Ok(Some(Matrix { warnings, ..matrix }))
}

/// Computes a matrix with no warnings about stations. `progress` is called with the number of
/// finished rows. If it returns false, the work stops and the result is `None`.
pub(crate) fn compute_trips(
    costmap: &Costmap,
    params: &Params,
    stations: &[Goal],
    progress: impl FnMut(usize) -> bool,
) -> Option<Matrix> {
    let problem = MatrixProblem {
        costmap,
        config: params.planner(),
        stations,
        cancel: &AtomicBool::new(false),
    };
    let next_row = &AtomicUsize::new(0);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (sender, receiver) = channel();
    std::thread::scope(|scope| {
        for sender in vec![sender; cores.min(stations.len())] {
            scope.spawn(move || compute_rows(problem, next_row, &sender));
        }
        let matrix = collect_rows(stations.len(), &receiver, progress);
        if matrix.is_none() {
            problem.cancel.store(true, Ordering::Relaxed);
        }
        matrix
    })
}

/// The work of one thread. It takes rows until none is left, and sends each with its index.
fn compute_rows(
    problem: MatrixProblem,
    next_row: &AtomicUsize,
    sender: &Sender<(usize, MatrixRow)>,
) {
    let backend = backend_for(problem.config, problem.costmap.robot_shape());
    let mut solve_row = backend.matrix_row_solver(problem);
    while !problem.is_cancelled() {
        let index = next_row.fetch_add(1, Ordering::Relaxed);
        let Some(&station) = problem.stations.get(index) else {
            break;
        };
        if sender.send((index, solve_row(station))).is_err() {
            break;
        }
    }
}

/// Receives rows until every thread has ended. Returns `None` as soon as `progress` returns false.
fn collect_rows(
    row_count: usize,
    receiver: &Receiver<(usize, MatrixRow)>,
    mut progress: impl FnMut(usize) -> bool,
) -> Option<Matrix> {
    let mut matrix = Matrix {
        rows: vec![Vec::new(); row_count],
        ..Matrix::default()
    };
    let mut finished = 0;
    loop {
        match receiver.recv_timeout(PROGRESS_PERIOD) {
            Ok((index, row)) => {
                matrix.rows[index] = row.trips;
                matrix.timeouts += row.timeouts;
                finished += 1;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if !progress(finished) {
            return None;
        }
    }
    if matrix.timeouts > 0 {
        matrix.warnings.push(format!(
            "{} trips are given as having no path because max_planning_time ran out",
            matrix.timeouts
        ));
    }
    Some(matrix)
}

/// Why the robot cannot stand exactly at a station, or `None` if it can. Trips from such a station
/// start with an escape, and trips to it end short of it or fail.
pub(crate) fn station_warning(costmap: &Costmap, params: &Params, station: Goal) -> Option<String> {
    let mut exact = params.planner().clone();
    exact.search.tolerance = 0.0;
    exact.search.max_escape_distance = 0.0;
    let began = Instant::now();
    let problem = Problem {
        costmap,
        config: &exact,
        request: Request::new(station.pose(), station.point).heading(station.heading),
        elapsed: &|| began.elapsed(),
    };
    let explanation = Workspace::default().plan(&problem).err()?.explain(&problem);
    Some(match (explanation.error, explanation.blocker) {
        (PlanError::StartOutsideMap(_), _) => "it is outside the map".into(),
        (_, Some(blocker)) => blocker.description,
        (error, None) => error.to_string(),
    })
}
