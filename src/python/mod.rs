//! The extension module `astar_planner._core`, which the Python package wraps.
//!
//! All slow work runs without the global interpreter lock, so that threads can plan in parallel.

mod interrupt;
mod results;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use interrupt::{check_signals, interruptible};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use results::PlanOrError;

use crate::block_astar::{Landmarks, Limits};
use crate::config::{Level, Settings};
use crate::costmap::CostFloor;
use crate::planner::{self, Goal, MAX_STATIONS, Matrix, Problem, build_landmarks, station_warning};
use crate::{Costmap, Geometry, MapFile, OccupancyMap, Planner, Point, Pose, Request};

#[pymodule(name = "_core")]
fn extension(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Core>()
}

/// x, y and an optional yaw, as Python passes a start or a goal.
type PoseTuple = (f64, f64, Option<f64>);

/// The state behind one Python `Planner`.
#[pyclass(frozen)]
struct Core {
    map: Arc<OccupancyMap>,
    settings: Settings,
    costmap: Costmap,
    landmarks: OnceLock<Arc<Landmarks>>,
    /// The planners that no thread is using now. Reusing one saves allocating its memory again.
    idle_planners: Mutex<Vec<Planner>>,
    /// The warnings about the map and the settings.
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
#[expect(
    clippy::needless_pass_by_value,
    reason = "PyO3 passes converted arguments by value"
)]
impl Core {
    #[staticmethod]
    fn from_file(
        py: Python,
        file: PathBuf,
        params_files: Vec<PathBuf>,
        assignments: Vec<String>,
    ) -> PyResult<Self> {
        py.detach(|| {
            let map_file = MapFile::load(file).map_err(value_error)?;
            let is_moving_ai = map_file.image.is_none();
            let assignments = assignments.iter().map(String::as_str);
            let settings = Settings::offline(&params_files, assignments, is_moving_ai);
            Self::new(map_file.map, settings, map_file.warnings)
        })
    }

    #[staticmethod]
    fn from_array(
        occupancy: PyReadonlyArray2<i8>,
        resolution: f32,
        origin: (f64, f64, f64),
        params_files: Vec<PathBuf>,
        assignments: Vec<String>,
    ) -> PyResult<Self> {
        let cells = occupancy.as_array();
        let (x, y, yaw) = origin;
        let geometry = Geometry::new(
            cells.ncols(),
            cells.nrows(),
            resolution,
            Pose::new(x, y, yaw),
        );
        let map = geometry
            .and_then(|geometry| OccupancyMap::new(geometry, cells.iter().copied().collect()))
            .map_err(value_error)?;
        occupancy.py().detach(|| {
            let assignments = assignments.iter().map(String::as_str);
            let settings = Settings::offline(&params_files, assignments, false);
            Self::new(map, settings, Vec::new())
        })
    }

    /// Builds the landmark tables.
    fn prepare(&self, py: Python) -> PyResult<()> {
        let tables = py.detach(|| {
            interruptible(|elapsed, cancel| {
                let limits = Limits {
                    elapsed,
                    cancel: Some(cancel),
                    ..Limits::NONE
                };
                build_landmarks(
                    &self.costmap,
                    CostFloor::default(),
                    &self.settings.params,
                    limits,
                )
            })
        })?;
        if let Some(tables) = tables {
            self.landmarks.get_or_init(|| tables);
        }
        Ok(())
    }

    /// Plans to the cheapest of the goals, or through the waypoints in `via` to the only goal.
    fn plan<'py>(
        &self,
        py: Python<'py>,
        start: PoseTuple,
        goals: Vec<PoseTuple>,
        via: Vec<PoseTuple>,
    ) -> PyResult<PlanOrError<'py>> {
        let start = to_goal(start);
        let goals: Vec<Goal> = goals.into_iter().map(to_goal).collect();
        let Some((first_goal, other_goals)) = goals.split_first() else {
            return Err(value_error("there are no goals"));
        };
        let via: Vec<Goal> = via.into_iter().map(to_goal).collect();
        let mut planner = self.idle_planners().pop().unwrap_or_default();
        planner.use_landmarks(self.landmarks.get().cloned());
        let result = py.detach(|| {
            let costmap = self.costmap_including(&[&[start], &via[..], &goals[..]].concat());
            interruptible(|elapsed, cancel| {
                let problem = Problem {
                    costmap: &costmap,
                    config: self.settings.params.planner(),
                    request: Request::new(start.pose(), first_goal.point)
                        .heading(first_goal.heading)
                        .cancel_on(cancel),
                    elapsed,
                };
                if via.is_empty() {
                    return planner.solve(&problem, |workspace, problem| {
                        workspace.plan_to_cheapest(problem, other_goals)
                    });
                }
                planner
                    .solve_through(&problem, &via)
                    .map(|plan| (0, plan))
                    .map_err(|(leg, error)| error.in_leg(leg, via.len()))
            })
        })?;
        let fields = match result {
            Ok((goal_index, plan)) => PlanOrError::of_plan(py, &plan, goal_index, planner.effort()),
            Err(error) => PlanOrError::of_error(&error, planner.blocker()),
        };
        self.idle_planners().push(planner);
        Ok(fields)
    }

    /// Returns the travel costs between the stations, and any warnings.
    fn matrix<'py>(
        &self,
        py: Python<'py>,
        stations: Vec<PoseTuple>,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, Vec<String>)> {
        let count = stations.len();
        if count > MAX_STATIONS {
            let cause = format!("there are {count} stations, and the limit is {MAX_STATIONS}");
            return Err(value_error(cause));
        }
        let stations: Vec<Goal> = stations.into_iter().map(to_goal).collect();
        let (matrix, warnings) = py.detach(|| self.compute_matrix(&stations))?;
        let costs = Array2::from_shape_fn([count, count], |(from, to)| matrix.rows[from][to].cost);
        Ok((costs.into_pyarray(py), warnings))
    }

    fn costs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u8>>> {
        let geometry = self.costmap.geometry();
        let bytes = self.costmap.rows().flatten().copied().collect();
        let costs = Array2::from_shape_vec([geometry.height(), geometry.width()], bytes);
        Ok(costs.map_err(value_error)?.into_pyarray(py))
    }

    fn resolution(&self) -> f64 {
        self.costmap.geometry().resolution()
    }

    fn origin(&self) -> (f64, f64, f64) {
        let origin = self.costmap.geometry().origin();
        (origin.x, origin.y, origin.yaw)
    }
}

impl Core {
    fn new(map: OccupancyMap, mut settings: Settings, mut warnings: Vec<String>) -> PyResult<Self> {
        if let Some(cause) = settings.offline_error() {
            // Keyword arguments are passed in as assignments, but Python users have typed no `-p`.
            return Err(value_error(cause.trim_start_matches("-p: ")));
        }
        settings.load_keepout_and_zones().map_err(value_error)?;
        let map = Arc::new(map);
        let costmap = settings.costmap(map.clone(), Vec::new());
        for (level, note) in settings.notes.iter().chain(&settings.unsupported) {
            if *level > Level::Info {
                warnings.push(note.clone());
            }
        }
        warnings.extend(costmap.warning_on_zones());
        Ok(Self {
            map,
            settings,
            costmap,
            landmarks: OnceLock::new(),
            idle_planners: Mutex::default(),
            warnings,
        })
    }

    fn idle_planners(&self) -> MutexGuard<'_, Vec<Planner>> {
        self.idle_planners
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// With `allow_outside_map`, poses beyond the map's edge get a larger costmap of their own.
    fn costmap_including(&self, poses: &[Goal]) -> Cow<'_, Costmap> {
        let is_outside = |pose: &Goal| self.map.geometry().cell_at(pose.point).is_none();
        if self.settings.params.area().allow_outside_map && poses.iter().any(is_outside) {
            let points = poses.iter().map(|pose| pose.point).collect();
            Cow::Owned(self.settings.costmap(self.map.clone(), points))
        } else {
            Cow::Borrowed(&self.costmap)
        }
    }

    fn compute_matrix(&self, stations: &[Goal]) -> PyResult<(Matrix, Vec<String>)> {
        let params = &self.settings.params;
        let costmap = self.costmap_including(stations);
        let mut warnings = Vec::new();
        for (index, &station) in stations.iter().enumerate() {
            if let Some(warning) = station_warning(&costmap, params, station) {
                warnings.push(format!("station {index} at {}: {warning}", station.point));
            }
        }
        let mut signal_result = Ok(());
        let matrix = planner::matrix(&costmap, params, stations, |_finished_rows| {
            signal_result = check_signals();
            signal_result.is_ok()
        });
        signal_result?;
        let matrix = matrix.unwrap_or_default();
        warnings.extend(matrix.warning());
        Ok((matrix, warnings))
    }
}

fn to_goal((x, y, heading): PoseTuple) -> Goal {
    Goal {
        point: Point::new(x, y),
        heading,
    }
}

fn value_error(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
