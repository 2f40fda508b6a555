//! A costmap together with the settings and the landmark tables that belong to it.

use std::sync::Arc;

use super::incidents::LandmarkSource;
use crate::block_astar::Landmarks;
use crate::costmap::{Costmap, Preprocessor, StaticCosts};
use crate::params::{Params, PlannerConfig};

/// Numbers the updates of the costmap in the order in which they were posted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(pub(crate) u64);

/// Everything that a search reads. The costs never change, so a search needs no lock.
#[derive(Clone)]
pub struct Snapshot {
    pub costmap: Arc<Costmap>,
    /// The parameters that the costmap was made with. So a search uses the same size for the robot
    /// as the inflation did.
    pub(crate) params: Arc<Params>,
    /// It lets an observation be judged before the costmap has taken it.
    pub(crate) preprocessor: Arc<Preprocessor>,
    pub(crate) landmarks: Option<Arc<Landmarks>>,
    /// What those tables were built from.
    pub(crate) landmark_source: Option<LandmarkSource>,
    /// What the costmap was made from, apart from marks. `None` if incidents are turned off. While
    /// this holds the map, each patch has to copy the map.
    pub(crate) static_costs: Option<Arc<StaticCosts>>,
    /// The costmap includes every update up to this one.
    pub(crate) revision: Revision,
    /// The last update that changed a cost.
    pub(crate) costs_revision: Revision,
    /// The last update in which the recovery from stale marks removed at least one mark.
    pub(crate) marks_forgotten_at: Revision,
}

/// A Nav2 request with an empty planner id uses the first planner in `planner_plugins`.
pub(crate) const DEFAULT_PLANNER_ID: &str = "";

impl Snapshot {
    /// A snapshot with no landmark tables, at the first revision.
    pub(crate) fn new(costmap: Arc<Costmap>, params: Arc<Params>) -> Self {
        Self {
            costmap,
            params,
            preprocessor: Arc::default(),
            landmarks: None,
            landmark_source: None,
            static_costs: None,
            revision: Revision::default(),
            costs_revision: Revision::default(),
            marks_forgotten_at: Revision::default(),
        }
    }

    /// The settings for a planner id. `None` gives the settings for the active goal.
    pub(crate) fn config(&self, planner_id: Option<&str>) -> &PlannerConfig {
        self.params.planner_config(planner_id)
    }

    /// The settings that most plans are made with. Under Nav2, most plans are for its actions.
    pub(crate) fn usual_config(&self) -> &PlannerConfig {
        if self.params.node().managed {
            self.config(Some(DEFAULT_PLANNER_ID))
        } else {
            self.config(None)
        }
    }
}
