//! Tells the costmap where the robot is, if its static layer clears the map under the footprint.

use crate::engine::context::Context;
use crate::engine::costmap_updater::CostmapUpdate;
use crate::engine::effects::Effects;
use crate::grid::{Pose, normalize_angle};

/// The costmap is told again when a point of the robot has moved by this much.
const MIN_MOTION_M: f64 = 0.02;
/// After a step of this size, the robot may cover walls that are not cleared yet, so plans wait
/// for the clearing.
const LARGE_STEP_M: f64 = 0.25;

#[derive(Default)]
pub(crate) struct FootprintClearingUpdater {
    last_posted: Option<Pose>,
}

impl FootprintClearingUpdater {
    pub fn update(&mut self, robot: Pose, context: &Context, effects: &mut Effects) {
        if !context.params.layer_config().clears_map_under_robot() {
            self.last_posted = None;
            return;
        }
        let radius_m = context.params.robot_shape().circumscribed_radius();
        let motion_m = self.last_posted.map_or(f64::INFINITY, |last| {
            let turn = normalize_angle(robot.yaw - last.yaw).abs();
            last.position().distance(robot.position()) + turn * radius_m
        });
        if motion_m < MIN_MOTION_M {
            return;
        }
        self.last_posted = Some(robot);
        effects.post(CostmapUpdate::ClearMapUnderRobot(robot), context);
        if motion_m >= LARGE_STEP_M {
            effects.updates.commit();
        }
    }
}
