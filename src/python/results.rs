//! Results as dictionaries. The keys of a plan's are the arguments of Python's result classes.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::{Blocker, Effort, Matrix, Plan};

/// The fields of the Python class `Plan`.
#[derive(IntoPyObject)]
pub(super) struct PlanFields<'py> {
    poses: Bound<'py, PyArray2<f64>>,
    grid_cost: f64,
    length: f64,
    unknown_length: f64,
    goal_offset: f64,
    goal_index: usize,
    expansions: u64,
    search_ms: f64,
    total_ms: f64,
    status: &'static str,
    message: String,
}

/// The fields of the Python class `PlanError`.
#[derive(IntoPyObject)]
pub(super) struct ErrorFields {
    status: &'static str,
    message: String,
    blocker: Option<BlockerFields>,
}

/// The fields of the Python class `Blocker`.
#[derive(IntoPyObject)]
struct BlockerFields {
    x: f64,
    y: f64,
    source: String,
    fits_radius: f64,
}

/// Python tells the two apart by their `status`.
#[derive(IntoPyObject)]
pub(super) enum PlanOrError<'py> {
    Plan(PlanFields<'py>),
    Error(ErrorFields),
}

impl<'py> PlanOrError<'py> {
    pub fn of_plan(py: Python<'py>, plan: &Plan, goal_index: usize, effort: Effort) -> Self {
        let poses: Vec<[f64; 3]> = plan
            .poses
            .iter()
            .map(|pose| [pose.x, pose.y, pose.yaw])
            .collect();
        Self::Plan(PlanFields {
            poses: Array2::from(poses).into_pyarray(py),
            grid_cost: plan.grid_cost,
            length: plan.length,
            unknown_length: plan.unknown_length,
            goal_offset: plan.goal_offset,
            goal_index,
            expansions: effort.expansions,
            search_ms: effort.search_time.as_secs_f64() * 1e3,
            total_ms: effort.total_time.as_secs_f64() * 1e3,
            status: "ok",
            message: plan.to_string(),
        })
    }

    pub fn of_failure(status: &'static str, message: String, blocker: Option<&Blocker>) -> Self {
        Self::Error(ErrorFields {
            status,
            message,
            blocker: blocker.map(|blocker| BlockerFields {
                x: blocker.place.x,
                y: blocker.place.y,
                source: blocker.source.clone(),
                fits_radius: blocker.fits_radius,
            }),
        })
    }
}

/// The tables of a matrix, indexed by start and then by goal, and its warnings.
#[derive(IntoPyObject)]
pub(super) struct MatrixFields<'py> {
    costs: Bound<'py, PyArray2<f64>>,
    lengths: Bound<'py, PyArray2<f64>>,
    warnings: Vec<String>,
}

impl<'py> MatrixFields<'py> {
    pub fn new(py: Python<'py>, matrix: Matrix) -> Self {
        let shape = [matrix.rows.len(); 2];
        let costs = Array2::from_shape_fn(shape, |(from, to)| matrix.rows[from][to].cost);
        let lengths = Array2::from_shape_fn(shape, |(from, to)| matrix.rows[from][to].length);
        Self {
            costs: costs.into_pyarray(py),
            lengths: lengths.into_pyarray(py),
            warnings: matrix.warnings,
        }
    }
}
