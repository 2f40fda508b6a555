//! The recovery behaviours of Nav2's default behaviour tree.

use crate::sim::chassis::Chassis;
use crate::sim::mission::STEP;
use crate::sim::robot::{Robot, Velocity};
use crate::sim::scene::Scene;

const SPIN_ANGLE: f64 = 1.57;
/// The rate of turn while spinning, in rad/s.
const SPIN_RATE: f64 = 1.0;
const WAIT_TIME: f64 = 5.0;
const BACK_UP_DISTANCE: f64 = 0.3;
/// The speed while backing up, in m/s.
const BACK_UP_SPEED: f64 = 0.15;
/// A behaviour fails if its next step would bring the robot within this many metres of anything.
const COLLISION_MARGIN: f64 = 0.05;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recovery {
    ClearCostmap,
    Spin,
    Wait,
    BackUp,
}

impl Recovery {
    /// The tree tries the behaviours in turn.
    pub fn next(self) -> Self {
        match self {
            Self::ClearCostmap => Self::Spin,
            Self::Spin => Self::Wait,
            Self::Wait => Self::BackUp,
            Self::BackUp => Self::ClearCostmap,
        }
    }

    /// How many seconds the behaviour takes if it succeeds.
    pub fn duration(self) -> f64 {
        match self {
            Self::ClearCostmap => 0.0,
            Self::Spin => SPIN_ANGLE / SPIN_RATE,
            Self::Wait => WAIT_TIME,
            Self::BackUp => BACK_UP_DISTANCE / BACK_UP_SPEED,
        }
    }

    /// The command for the next step. It is `None` if the behaviour fails, because the robot cannot
    /// move like that, or because something is in the way. Nav2's behaviours check that on the local
    /// costmap, which the planner has no part in.
    pub fn command(self, robot: &Robot, scene: &Scene) -> Option<Velocity> {
        let mission = scene.mission;
        let mut velocity = Velocity::default();
        match self {
            Self::ClearCostmap | Self::Wait => return Some(velocity),
            Self::Spin if mission.chassis == Chassis::Car => return None,
            Self::BackUp if mission.can_be_trapped() => return None,
            Self::Spin => velocity.turn_rate = SPIN_RATE,
            Self::BackUp => velocity.speed = -BACK_UP_SPEED,
        }
        let here = robot.true_pose;
        let next = here.moved(velocity.speed * STEP, velocity.turn_rate * STEP);
        let obstacle = scene.touched_at(here.position, next, COLLISION_MARGIN);
        obstacle.is_none().then_some(velocity)
    }
}
