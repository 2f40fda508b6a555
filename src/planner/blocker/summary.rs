//! Short forms of a failure, for a picture or for RViz. `failure_message` has the full form.

use super::{Blocker, BlockerKind};
use crate::planner::error::PlanError;
use crate::planner::failure::Explanation;

impl Blocker {
    /// A few words for beside the blocker's place.
    pub(crate) fn label(&self) -> String {
        let obstacle = self.obstacle_in_words();
        match self.kind {
            BlockerKind::Gap => format!("gap of {:.2} m", 2.0 * self.fits_radius),
            BlockerKind::Shut => format!("shut by {obstacle}"),
            BlockerKind::Inside => format!("in {obstacle}"),
            BlockerKind::TooNear => format!("too near to {obstacle}"),
            BlockerKind::TightTurn => "too tight to turn".into(),
            BlockerKind::OneWay => format!("against the traffic of \"{}\"", self.source),
            BlockerKind::OffMap => "the map ends here".into(),
        }
    }

    fn obstacle_in_words(&self) -> String {
        match self.obstacle_name.as_str() {
            "the map" => "a wall".into(),
            name if name == self.source => format!("an obstacle on {name}"),
            name => name.into(),
        }
    }
}

impl Explanation {
    /// Why there is no path and what to do, with no coordinates.
    pub(crate) fn summary(&self) -> String {
        let summary = match (&self.error, &self.blocker) {
            (PlanError::GoalOutsideMap(_), _) => {
                "the goal is outside the map; choose a goal on the map".into()
            }
            (PlanError::StartOutsideMap(_), _) => {
                "the start is outside the map; correct the robot's pose".into()
            }
            (PlanError::GoalOccupied(_), Some(blocker)) => {
                format!("the goal is {}; move the goal", blocker.label())
            }
            (PlanError::StartOccupied(_), Some(blocker)) => format!(
                "the start is {}; correct the robot's pose, or move the robot",
                blocker.label()
            ),
            (PlanError::NoValidPath(message), Some(blocker)) => {
                let mut summary = summary_of_blocked_way(blocker);
                if message.contains("reversing would help") {
                    summary += "; reversing would help, so consider allow_reverse";
                }
                summary
            }
            (error, _) => error.to_string(),
        };
        format!("no path: {summary}")
    }
}

fn summary_of_blocked_way(blocker: &Blocker) -> String {
    let obstacle = blocker.obstacle_in_words();
    match blocker.kind {
        BlockerKind::Gap => format!(
            "the widest way is a {} at the ring, which is too narrow for the robot; make room \
             there, or move the goal",
            blocker.label()
        ),
        BlockerKind::Shut | BlockerKind::OffMap => {
            format!("the way is shut by {obstacle} at the ring; open it there, or move the goal")
        }
        BlockerKind::Inside | BlockerKind::TooNear => format!(
            "the final approach is blocked by {obstacle} at the ring; make room there, or move or \
             turn the goal"
        ),
        BlockerKind::TightTurn => {
            "the robot cannot be steered past the ring; make room there, or turn the goal".into()
        }
        BlockerKind::OneWay => format!(
            "the only way runs {}; move or turn the goal, or change that zone",
            blocker.label()
        ),
    }
}
