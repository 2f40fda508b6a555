//! Repeats the search of an incident, as it was or with other settings.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::document::ResultRecord;
use super::load::SavedIncident;
use super::store::result_record;
use crate::block_astar::{Landmarks, Limits};
use crate::config::{Level, Settings};
use crate::costmap::cost::{CostModel, Graph};
use crate::costmap::{CostFloor, Costmap, KeepoutMask};
use crate::engine::{History, Outcome, SearchRequest};
use crate::params::Params;
use crate::planner::Effort;

/// The result of a replay.
pub struct Replay {
    pub(crate) costmap: Arc<Costmap>,
    pub(crate) outcome: Outcome,
    pub(crate) effort: Effort,
    /// How the result differs from the recorded one. `None` if the status, the blocker and every
    /// pose are the same.
    pub difference: Option<String>,
}

impl SavedIncident {
    /// Changes settings by assignments of the form `name:=value`, and returns any warnings.
    ///
    /// What the node remembered from earlier searches is dropped, so the next replay is a first plan
    /// for its goal.
    pub(crate) fn change_settings(
        &mut self,
        assignments: &[String],
    ) -> Result<Vec<String>, String> {
        if assignments.is_empty() {
            return Ok(Vec::new());
        }
        let settings = Settings::with_assignments(&self.params, assignments)?;
        if settings.was_given("map_file") {
            return Err("an incident has its own map, so map_file cannot be set".into());
        }
        if settings.was_given("zones_file") {
            self.contents.zones = settings.zones.clone();
        }
        if settings.was_given("keepout_file") {
            // The saved masks stay, because some of them may have come from a topic.
            let masks = settings.keepout.iter().map(|mask| KeepoutMask {
                mask: mask.clone(),
                is_graded: false,
                is_inflated: true,
            });
            self.contents.keepout_masks.extend(masks);
        }
        let notes = settings.notes.iter();
        let mut warnings: Vec<String> = notes
            .filter(|(level, _)| *level > Level::Info)
            .map(|(_, text)| text.clone())
            .collect();
        let robot_shape = settings.params.robot_shape();
        if settings.was_given("robot_radius") && robot_shape.has_footprint() {
            warnings.push("the robot has a footprint, so robot_radius has no effect".into());
        }
        // The sensors' default ranges follow the robot's size.
        if robot_shape == self.params.robot_shape()
            && settings.params.layer_config().sources != self.params.layer_config().sources
        {
            warnings.push(
                "the marks stay as they were saved, so the sensors' settings have no effect".into(),
            );
        }
        if settings.params.area() != self.params.area() {
            warnings.push(
                "the map keeps the size with which it was saved, so the settings for the \
                 costmap's area have no effect"
                    .into(),
            );
        }
        self.params = settings.params;
        self.landmarks = None;
        self.request = SearchRequest {
            is_driving: false,
            kept_path: None,
            history: History::default(),
            stopwatch_readings: Vec::new(),
            ..self.request.clone()
        };
        Ok(warnings)
    }

    /// Runs the search again. It reads the recorded stopwatch, so it runs out of time only if the
    /// node's search did.
    pub fn replay(&self) -> Replay {
        let costmap = Arc::new(self.contents.to_costmap(&self.params));
        let landmarks = self.build_landmarks(&costmap);
        let stopwatch = ReplayedStopwatch::new(&self.request.stopwatch_readings);
        let params = Arc::new(self.params.clone());
        let elapsed = || stopwatch.read();
        let (outcome, effort) = self
            .request
            .repeat(costmap.clone(), params, landmarks, &elapsed);
        Replay {
            difference: self.difference_from(&result_record(&outcome)),
            costmap,
            outcome,
            effort,
        }
    }

    /// The status word of the node's result.
    pub fn recorded_status(&self) -> &str {
        &self.result.status
    }

    /// Whether the node had a path from an earlier search, which it could keep.
    pub fn has_kept_path(&self) -> bool {
        self.request.kept_path.is_some()
    }

    /// The same tables as the node had.
    fn build_landmarks(&self, costmap: &Costmap) -> Option<Arc<Landmarks>> {
        let saved = self.landmarks.as_ref()?;
        let params: &Params = &self.params;
        let costs = costmap.with_other_costs(&saved.costs, &saved.zones, params)?;
        let config = params.planner_config(self.request.planner_id.as_deref());
        let mut model = CostModel::new(&config.travel);
        model.allow_unknown = saved.settings.allow_unknown;
        let graph = Graph::new(&costs, model);
        let table_count = saved.settings.table_count;
        Landmarks::build(&graph, CostFloor::default(), table_count, Limits::NONE).map(Arc::new)
    }

    fn difference_from(&self, replayed: &ResultRecord) -> Option<String> {
        let recorded = &self.result;
        let what = if replayed.status != recorded.status {
            "the status"
        } else if replayed.blocker != recorded.blocker {
            "the blocker"
        } else if replayed.poses != recorded.poses {
            "the path"
        } else {
            return None;
        };
        let mut difference = format!(
            "{what} differs from the recorded result, which was {}: {}",
            recorded.status, recorded.message
        );
        if self.planner_version != env!("CARGO_PKG_VERSION") {
            let version = &self.planner_version;
            difference = format!("{difference}; it was saved by version {version}");
        }
        Some(difference)
    }
}

/// Gives the recorded readings in order. After the last, it runs on with the wall clock.
struct ReplayedStopwatch<'a> {
    unread: Cell<&'a [Duration]>,
    /// The last recorded reading that was given, and when that was.
    last_reading: Cell<(Duration, Instant)>,
}

impl<'a> ReplayedStopwatch<'a> {
    fn new(readings: &'a [Duration]) -> Self {
        Self {
            unread: Cell::new(readings),
            last_reading: Cell::new((Duration::ZERO, Instant::now())),
        }
    }

    fn read(&self) -> Duration {
        let Some((&reading, rest)) = self.unread.get().split_first() else {
            let (reading, given_at) = self.last_reading.get();
            return reading + given_at.elapsed();
        };
        self.unread.set(rest);
        self.last_reading.set((reading, Instant::now()));
        reading
    }
}
