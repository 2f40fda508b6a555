//! The state behind one Python `Incident`.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

use super::layout::{Layout, Snapshot};
use super::results::PlanOrError;
use super::{Core, PoseTuple, value_error};
use crate::engine::Outcome;
use crate::incident::SavedIncident;
use crate::planner::Goal;

#[pyclass(frozen)]
pub(super) struct IncidentCore {
    incident: SavedIncident,
    /// The warnings about the changed settings.
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
#[expect(
    clippy::needless_pass_by_value,
    reason = "PyO3 passes converted arguments by value"
)]
impl IncidentCore {
    #[new]
    fn load(py: Python, file: PathBuf, assignments: Vec<String>) -> PyResult<Self> {
        py.detach(|| {
            let mut incident = SavedIncident::load(&file).map_err(value_error)?;
            let warnings = incident
                .change_settings(&assignments)
                .map_err(|cause| value_error(cause.trim_start_matches("-p: ")))?;
            Ok(Self { incident, warnings })
        })
    }

    /// A planner on the incident's costmap, with its marks and its zones.
    fn planner(&self, py: Python) -> Core {
        let SavedIncident {
            params, contents, ..
        } = &self.incident;
        let snapshot = Snapshot {
            map: contents.map.clone(),
            costmap: Arc::new(py.detach(|| contents.to_costmap(params))),
        };
        let layout = Layout::new(snapshot, None);
        Core::new(params.clone().into(), layout, Vec::new())
    }

    /// The start, the waypoints and the goal, in that order.
    fn places(&self) -> Vec<PoseTuple> {
        let request = &self.incident.request;
        let places = [&[request.start.into()], &request.via[..], &[request.goal]].concat();
        let to_tuple = |place: &Goal| (place.point.x, place.point.y, place.heading);
        places.iter().map(to_tuple).collect()
    }

    fn recorded_status(&self) -> &str {
        self.incident.recorded_status()
    }

    fn replay<'py>(&self, py: Python<'py>) -> PlanOrError<'py> {
        let replay = py.detach(|| self.incident.replay());
        match &replay.outcome {
            Outcome::Path(plan) => PlanOrError::of_plan(py, plan, 0, replay.effort),
            other => PlanOrError::of_failure(other.status(), other.message(), other.blocker()),
        }
    }
}
