//! A costmap together with the settings and the landmark tables that belong to it.

use std::sync::Arc;

use crate::block_astar::Landmarks;
use crate::costmap::Costmap;
use crate::grid::Pose;
use crate::hybrid_astar::can_rejoin;
use crate::params::{Params, PlannerConfig};

/// Counts the changes that have been made to the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision(pub(crate) u64);

/// Costs, with the settings and the tables that belong to them. It never changes.
#[derive(Clone)]
pub struct Snapshot {
    pub costmap: Arc<Costmap>,
    /// The costmap was made with these, so the two cannot disagree on the robot's size.
    pub(crate) params: Arc<Params>,
    pub(crate) landmarks: Option<Arc<Landmarks>>,
    /// Every change up to this one is in it.
    pub(crate) revision: Revision,
    /// The last revision at which a cost changed.
    pub(crate) costs_revision: Revision,
    /// The last revision at which marks were forgotten so that the robot would go and look.
    pub(crate) marks_forgotten_at: Revision,
}

impl Snapshot {
    /// The settings of a planner id, or with none those of the active goal.
    pub(crate) fn config(&self, planner_id: Option<&str>) -> &PlannerConfig {
        planner_id
            .and_then(|id| self.params.layer_config().config(id))
            .unwrap_or(self.params.planner())
    }

    /// The poses of a path that are blocked for a planner id's robot. An escape at the start is exempt,
    /// if it runs at most `max_keepout_cells` cells through a keepout zone.
    pub(crate) fn blocked(
        &self,
        planner_id: Option<&str>,
        path: &[Pose],
        max_keepout_cells: f64,
    ) -> Vec<usize> {
        self.costmap
            .blocked_for(self.config(planner_id), path, max_keepout_cells)
    }

    /// Whether a robot with a shape is too far off a path to steer back onto it in safety.
    pub(crate) fn cannot_rejoin(
        &self,
        planner_id: Option<&str>,
        path: &[Pose],
        robot: Pose,
    ) -> bool {
        let config = self.config(planner_id);
        config.steering.has_shape() && !can_rejoin(&self.costmap, config, path, robot)
    }

    /// Those that most plans are made with.
    pub(crate) fn usual_profile(&self) -> &PlannerConfig {
        self.config(self.params.node().managed.then_some(""))
    }
}
