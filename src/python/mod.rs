//! `astar_planner._core`, which the Python package wraps. All slow work runs without the GIL.

mod interrupt;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::block_astar::{Landmarks, Limits};
use crate::config::{Level, Settings};
use crate::planner::{self, Goal, MAX_STATIONS, Problem, build_landmarks, station_warning};
use crate::{Costmap, Geometry, MapFile, OccupancyMap, Planner, Point, Pose, Request};

#[pymodule(name = "_core")]
fn extension(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Core>()
}

/// x, y and perhaps a yaw.
type Place = (f64, f64, Option<f64>);
/// The poses, `grid_cost`, `length`, `unknown_length`, `goal_offset` and `goal_index`.
type Found<'py> = (Bound<'py, PyArray2<f64>>, f64, f64, f64, f64, usize);
/// x, y, `source` and `fits_radius`.
type Blocked = (f64, f64, String, f64);
/// The status, the message, the expansions with the two times, and the plan or its blocker.
type Outcome<'py> = (
    &'static str,
    String,
    (u64, f64, f64),
    Option<Found<'py>>,
    Option<Blocked>,
);

#[pyclass(frozen)]
struct Core {
    map: Arc<OccupancyMap>,
    settings: Settings,
    costmap: Costmap,
    landmarks: OnceLock<Arc<Landmarks>>,
    /// Those that no thread is using.
    idle: Mutex<Vec<Planner>>,
    #[pyo3(get)]
    warnings: Vec<String>,
}

fn refusal(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

fn goals(places: Vec<Place>) -> Vec<Goal> {
    places
        .into_iter()
        .map(|(x, y, heading)| Goal {
            point: Point::new(x, y),
            heading,
        })
        .collect()
}

#[pymethods]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 hands arguments over")]
impl Core {
    #[staticmethod]
    fn from_file(
        py: Python,
        file: PathBuf,
        params_files: Vec<PathBuf>,
        assignments: Vec<String>,
    ) -> PyResult<Self> {
        py.detach(|| {
            let MapFile {
                map,
                image,
                warnings,
                ..
            } = MapFile::load(file).map_err(refusal)?;
            let settings = Settings::offline(
                &params_files,
                assignments.iter().map(String::as_str),
                image.is_none(),
            );
            Self::new(map, settings, warnings)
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
        let (cells, (x, y, yaw)) = (occupancy.as_array(), origin);
        let geometry = Geometry::new(
            cells.ncols(),
            cells.nrows(),
            resolution,
            Pose::new(x, y, yaw),
        )
        .map_err(refusal)?;
        let map = OccupancyMap::new(geometry, cells.iter().copied().collect()).map_err(refusal)?;
        occupancy.py().detach(|| {
            Self::new(
                map,
                Settings::offline(&params_files, assignments.iter().map(String::as_str), false),
                Vec::new(),
            )
        })
    }

    fn prepare(&self, py: Python) -> PyResult<()> {
        let built = py.detach(|| {
            interrupt::during(|elapsed, cancel| {
                build_landmarks(
                    &self.costmap,
                    &self.settings.params,
                    Limits {
                        elapsed,
                        max_seconds: 0.0,
                        cancel: Some(cancel),
                    },
                )
            })
        })?;
        built.map(|tables| self.landmarks.set(tables));
        Ok(())
    }

    /// The first place is the start, and the others are goals.
    fn plan<'py>(&self, py: Python<'py>, places: Vec<Place>) -> PyResult<Outcome<'py>> {
        let places = goals(places);
        let [start, goal, others @ ..] = &places[..] else {
            return Err(refusal("there are no goals"));
        };
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut planner = idle().pop().unwrap_or_default();
        planner.use_landmarks(self.landmarks.get().cloned());
        let outcome = py.detach(|| {
            let (costmap, config) = (&*self.costmap_with(&places), self.settings.params.planner());
            interrupt::during(|elapsed, cancel| {
                let request = Request::new(start.pose(), goal.point)
                    .heading(goal.heading)
                    .cancel_on(cancel);
                let problem = Problem {
                    costmap,
                    config,
                    request,
                    elapsed,
                };
                planner.solve(&problem, |workspace, problem| {
                    workspace.plan_to_cheapest(problem, others)
                })
            })
        })?;
        let (effort, blocker) = (planner.effort(), planner.blocker().cloned());
        idle().push(planner);
        let effort = (
            effort.expansions,
            effort.search_time.as_secs_f64() * 1e3,
            effort.total_time.as_secs_f64() * 1e3,
        );
        Ok(match outcome {
            Ok((index, plan)) => {
                let poses = Array2::from(
                    plan.poses
                        .iter()
                        .map(|pose| [pose.x, pose.y, pose.yaw])
                        .collect::<Vec<_>>(),
                );
                let found = (
                    poses.into_pyarray(py),
                    plan.grid_cost,
                    plan.length,
                    plan.unknown_length,
                    plan.goal_offset,
                    index,
                );
                ("ok", plan.to_string(), effort, Some(found), None)
            }
            Err(error) => {
                let fields = blocker.map(|blocker| {
                    (
                        blocker.place.x,
                        blocker.place.y,
                        blocker.source,
                        blocker.fits_radius,
                    )
                });
                (error.status(), error.to_string(), effort, None, fields)
            }
        })
    }

    /// The costs, and warnings.
    fn matrix<'py>(
        &self,
        py: Python<'py>,
        places: Vec<Place>,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, Vec<String>)> {
        if places.len() > MAX_STATIONS {
            return Err(refusal(format!(
                "there are {} stations, and the limit is {MAX_STATIONS}",
                places.len()
            )));
        }
        let (stations, params) = (goals(places), &self.settings.params);
        let (matrix, faults) = py.detach(|| {
            let costmap = self.costmap_with(&stations);
            let fault = |(index, &station): (usize, &Goal)| {
                Some(format!(
                    "station {index} at {}: {}",
                    station.point,
                    station_warning(&costmap, params, station)?
                ))
            };
            let faults: Vec<String> = stations.iter().enumerate().filter_map(fault).collect();
            let mut signals = Ok(());
            let matrix = planner::matrix(&costmap, params, &stations, |_| {
                signals = interrupt::check();
                signals.is_ok()
            });
            signals.map(|()| (matrix.unwrap_or_default(), faults))
        })?;
        let costs =
            Array2::from_shape_fn([stations.len(); 2], |(from, to)| matrix.rows[from][to].cost);
        Ok((
            costs.into_pyarray(py),
            faults.into_iter().chain(matrix.warning()).collect(),
        ))
    }

    fn costs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u8>>> {
        let (geometry, bytes) = (
            self.costmap.geometry(),
            self.costmap.rows().flatten().copied().collect(),
        );
        Ok(
            Array2::from_shape_vec([geometry.height(), geometry.width()], bytes)
                .map_err(refusal)?
                .into_pyarray(py),
        )
    }

    /// The resolution and the origin.
    fn geometry(&self) -> (f64, (f64, f64, f64)) {
        let (geometry, origin) = (self.costmap.geometry(), self.costmap.geometry().origin());
        (geometry.resolution(), (origin.x, origin.y, origin.yaw))
    }
}

impl Core {
    fn new(map: OccupancyMap, mut settings: Settings, mut warnings: Vec<String>) -> PyResult<Self> {
        if let Some(cause) = settings.offline_error() {
            return Err(refusal(cause.trim_start_matches("-p: ")));
        }
        settings.load_zones().map_err(refusal)?;
        let map = Arc::new(map);
        let costmap = settings.costmap(map.clone(), Vec::new());
        let notes = settings
            .notes
            .iter()
            .chain(&settings.unsupported)
            .filter(|(level, _)| *level > Level::Info);
        warnings.extend(
            notes
                .map(|(_, note)| note.clone())
                .chain(costmap.warning_on_zones()),
        );
        Ok(Self {
            map,
            settings,
            costmap,
            landmarks: OnceLock::new(),
            idle: Mutex::default(),
            warnings,
        })
    }

    /// With `allow_outside_map`, places beyond the edge get a costmap of their own.
    fn costmap_with(&self, places: &[Goal]) -> Cow<'_, Costmap> {
        let points = || places.iter().map(|place| place.point);
        if self.settings.params.area().allow_outside_map
            && points().any(|point| self.map.geometry().cell_at(point).is_none())
        {
            Cow::Owned(self.settings.costmap(self.map.clone(), points().collect()))
        } else {
            Cow::Borrowed(&self.costmap)
        }
    }
}
