//! The extension module `astar_planner._core`, which the Python package wraps.
//!
//! All slow work runs without the global interpreter lock, so that threads can plan in parallel.

mod incident;
mod interrupt;
mod layout;
mod results;
mod zones;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use interrupt::{check_signals, interruptible};
use layout::{Layout, Snapshot};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use results::{MatrixFields, PlanOrError};
use zones::{zone_to_python, zones_from_python};

use crate::block_astar::{Landmarks, Limits};
use crate::config::{Level, Settings};
use crate::costmap::{CostFloor, Zones};
use crate::planner::{Goal, Matrix, Problem, build_landmarks, matrix_with_progress};
use crate::{Geometry, MapFile, OccupancyMap, Patch, Planner, Point, Pose, Request};

#[pymodule(name = "_core")]
fn extension(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Core>()?;
    module.add_class::<incident::IncidentCore>()
}

/// x, y and an optional yaw, as Python passes a start or a goal.
type PoseTuple = (f64, f64, Option<f64>);

/// The state behind one Python `Planner`.
#[pyclass(frozen)]
struct Core {
    settings: Settings,
    layout: Layout,
    /// The tables of the last `prepare`. They may be older than the layout, so each search checks
    /// that none of its costs is lower than theirs, and otherwise ignores them.
    landmarks: Mutex<Option<Arc<Landmarks>>>,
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
        zones: Option<Bound<PyList>>,
    ) -> PyResult<Self> {
        let zones = zones.as_ref().map(zones_from_python).transpose()?;
        py.detach(|| {
            let map_file = MapFile::load(file).map_err(value_error)?;
            let is_moving_ai = map_file.image.is_none();
            let assignments = assignments.iter().map(String::as_str);
            let settings = Settings::offline(&params_files, assignments, is_moving_ai);
            Self::from_map(map_file.map, settings, zones, map_file.warnings)
        })
    }

    #[staticmethod]
    fn from_array(
        occupancy: PyReadonlyArray2<i8>,
        resolution: f32,
        origin: (f64, f64, f64),
        params_files: Vec<PathBuf>,
        assignments: Vec<String>,
        zones: Option<Bound<PyList>>,
    ) -> PyResult<Self> {
        let zones = zones.as_ref().map(zones_from_python).transpose()?;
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
            Self::from_map(map, settings, zones, Vec::new())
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
                    &self.layout.snapshot().costmap,
                    CostFloor::default(),
                    &self.settings.params,
                    limits,
                )
            })
        })?;
        if let Some(tables) = tables {
            *lock(&self.landmarks) = Some(tables);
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
        let mut planner = lock(&self.idle_planners).pop().unwrap_or_default();
        planner.use_landmarks(lock(&self.landmarks).clone());
        let result = py.detach(|| {
            let places = [&[start], &via[..], &goals[..]].concat();
            let costmap = self.layout.costmap_including(&places, &self.settings);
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
            Err(error) => {
                PlanOrError::of_failure(error.status(), error.to_string(), planner.blocker())
            }
        };
        lock(&self.idle_planners).push(planner);
        Ok(fields)
    }

    /// Returns the costs and the lengths of the trips between the stations, and any warnings.
    fn matrix<'py>(
        &self,
        py: Python<'py>,
        stations: Vec<PoseTuple>,
    ) -> PyResult<MatrixFields<'py>> {
        let stations: Vec<Goal> = stations.into_iter().map(to_goal).collect();
        let matrix = py.detach(|| self.compute_matrix(&stations))?;
        Ok(MatrixFields::new(py, matrix))
    }

    /// Overwrites the rectangle of the map that begins at a row and a column.
    fn patch(&self, row: i32, column: i32, occupancy: PyReadonlyArray2<i8>) -> PyResult<()> {
        let cells = occupancy.as_array();
        let patch = Patch {
            corner: [column, row],
            size: [cells.ncols() as u32, cells.nrows() as u32],
            data: cells.iter().copied().collect(),
        };
        occupancy.py().detach(|| self.layout.patch(&patch))
    }

    /// Replaces all zones, and returns any warnings.
    fn set_zones(&self, py: Python, zones: Bound<PyList>) -> PyResult<Vec<String>> {
        let zones = zones_from_python(&zones)?;
        let warning = py.detach(|| self.layout.set_zones(&zones))?;
        Ok(warning.into_iter().collect())
    }

    fn zones<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let costmap = self.snapshot(py).costmap;
        costmap
            .zones()
            .iter()
            .map(|zone| zone_to_python(py, zone))
            .collect()
    }

    fn occupancy<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<i8>>> {
        let map = self.snapshot(py).map;
        let shape = [map.geometry().height(), map.geometry().width()];
        let occupancy = Array2::from_shape_vec(shape, map.data().to_vec());
        Ok(occupancy.map_err(value_error)?.into_pyarray(py))
    }

    /// The number of rows and of columns of the map.
    fn occupancy_shape(&self, py: Python) -> (usize, usize) {
        let geometry = *self.snapshot(py).map.geometry();
        (geometry.height(), geometry.width())
    }

    fn occupancy_origin(&self, py: Python) -> (f64, f64, f64) {
        let origin = self.snapshot(py).map.geometry().origin();
        (origin.x, origin.y, origin.yaw)
    }

    /// The row and the column of the map's cell at a point, or `None` outside the map.
    fn index_of(&self, py: Python, x: f64, y: f64) -> Option<(usize, usize)> {
        let [column, row] = self.snapshot(py).map.geometry().cell_of(Point::new(x, y))?;
        Some((row, column))
    }

    fn costs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u8>>> {
        let costmap = self.snapshot(py).costmap;
        let geometry = costmap.geometry();
        let bytes = costmap.rows().flatten().copied().collect();
        let costs = Array2::from_shape_vec([geometry.height(), geometry.width()], bytes);
        Ok(costs.map_err(value_error)?.into_pyarray(py))
    }

    fn resolution(&self, py: Python) -> f64 {
        self.snapshot(py).costmap.geometry().resolution()
    }

    fn origin(&self, py: Python) -> (f64, f64, f64) {
        let origin = self.snapshot(py).costmap.geometry().origin();
        (origin.x, origin.y, origin.yaw)
    }
}

impl Core {
    fn new(settings: Settings, layout: Layout, warnings: Vec<String>) -> Self {
        Self {
            settings,
            layout,
            landmarks: Mutex::default(),
            idle_planners: Mutex::default(),
            warnings,
        }
    }

    /// Checks the settings, reads the files that they name, and builds the costmap.
    fn from_map(
        map: OccupancyMap,
        mut settings: Settings,
        zones: Option<Zones>,
        mut warnings: Vec<String>,
    ) -> PyResult<Self> {
        if let Some(cause) = settings.offline_error() {
            // Keyword arguments are passed in as assignments, but Python users have typed no `-p`.
            return Err(value_error(cause.trim_start_matches("-p: ")));
        }
        settings.load_keepout_and_zones().map_err(value_error)?;
        if let Some(zones) = zones {
            // Replacing the file's zones in silence could remove a keepout zone.
            if !settings.params.node().zones_file.is_empty() {
                return Err(value_error(
                    "zones and zones_file are both given; give one, or add to the file's zones \
                     with set_zones([*planner.zones, ...])",
                ));
            }
            settings.zones = zones;
        }
        let layout = Layout::build(map, &settings);
        for (level, note) in settings.notes.iter().chain(&settings.unsupported) {
            if *level > Level::Info {
                warnings.push(note.clone());
            }
        }
        warnings.extend(layout.snapshot().costmap.warning_on_zones());
        Ok(Self::new(settings, layout, warnings))
    }

    /// Other Python threads keep running while this waits for a change of the layout to finish.
    fn snapshot(&self, py: Python) -> Snapshot {
        py.detach(|| self.layout.snapshot())
    }

    fn compute_matrix(&self, stations: &[Goal]) -> PyResult<Matrix> {
        let costmap = self.layout.costmap_including(stations, &self.settings);
        let mut signal_result = Ok(());
        let result = matrix_with_progress(&costmap, &self.settings.params, stations, |_| {
            signal_result = check_signals();
            signal_result.is_ok()
        });
        signal_result?;
        Ok(result.map_err(value_error)?.unwrap_or_default())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
