//! Remembers where the stamped goals of actions were placed in the global frame.
//!
//! A navigator may send the same goal every second, in a frame that moves, such as the robot's own.
//! TF soon forgets the transform at the goal's stamp. The latest transform would then be used, and
//! the goal would move with the robot.

use crate::engine::inputs::stamped_pose::StampedPose;
use crate::engine::inputs::tf_buffer::{FrameError, TfBuffer};
use crate::planner::Goal;

/// This many goals are remembered. One request through poses may have hundreds.
const MAX_GOALS: usize = 1024;

#[derive(Default)]
pub(super) struct PlacedGoals {
    /// Each goal as it was sent, and in the global frame. The one that was used last is at the end.
    goals: Vec<(StampedPose, Goal)>,
}

impl PlacedGoals {
    /// The goal in the global frame. A goal with no stamp is placed anew each time, because it asks
    /// for the latest transform.
    pub fn place(&mut self, pose: &StampedPose, tf_buffer: &TfBuffer) -> Result<Goal, FrameError> {
        if pose.stamp.is_zero() {
            return tf_buffer.to_global(pose);
        }
        let entry = match self.goals.iter().rposition(|(sent, _)| sent == pose) {
            Some(index) => self.goals.remove(index),
            None => (pose.clone(), tf_buffer.to_global(pose)?),
        };
        if self.goals.len() == MAX_GOALS {
            self.goals.remove(0);
        }
        let (_, goal) = entry;
        self.goals.push(entry);
        Ok(goal)
    }
}
