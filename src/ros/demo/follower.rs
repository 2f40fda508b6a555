//! `path_follower`: from `plan` to `cmd_vel`. A round robot gets pure pursuit.

use std::process::ExitCode;
use std::time::Duration;

use nalgebra::Point2;
use r2r::geometry_msgs::msg::Twist;
use r2r::nav_msgs::msg::Path;
use tokio::sync::watch;

use super::whereabouts::Whereabouts;
use crate::Pose;
use crate::demo_controller::Follower;
use crate::params::MotionModel;
use crate::ros::convert;
use crate::ros::executor::{Fatal, reliable};
use crate::ros::process::{self, Process};

const SPEED: f64 = 0.6;
const TURN_RATE: f64 = 1.5;
const LOOKAHEAD: f64 = 0.3;
const ARRIVED_WITHIN: f64 = 0.05;
/// With the path more than this many radians to one side, the robot turns on the spot.
const TURN_FIRST: f64 = 0.6;

/// Runs the follower until SIGINT or SIGTERM.
pub fn path_follower() -> ExitCode {
    process::run("path_follower", run)
}

async fn run(process: Process) -> Result<(), Fatal> {
    let Process {
        mut wiring,
        clock,
        settings,
        mut shutdown,
    } = process;
    let frames = Whereabouts::listen(&mut wiring, clock, settings.params.frames())?;
    let (sender, mut path) = watch::channel(Vec::new());
    wiring.subscribe("plan", reliable(1), move |plan: Path| {
        sender.send_replace(convert::poses(&plan));
    })?;
    let cmd_vel = wiring.advertise("cmd_vel", reliable(1))?;
    let _spinning = wiring.spin();

    // Steering on each new pose keeps pace with a simulation that runs faster than real time.
    let (steering, mut follower) = (&settings.params.planner().steering, Follower::default());
    // `None` is for a round robot, which follows only the positions of a path.
    let min_turning_radius = match steering.motion_model {
        MotionModel::Round => None,
        MotionModel::Differential | MotionModel::Omni => Some(0.0),
        MotionModel::Ackermann => Some(steering.minimum_turning_radius),
    };
    let steer = async {
        loop {
            let _ =
                tokio::time::timeout(Duration::from_millis(100), frames.changed.notified()).await;
            if path.has_changed().unwrap_or(false) {
                follower.follow(path.borrow_and_update().clone());
            }
            let command = frames.robot().and_then(|robot| {
                if let Some(min_radius) = min_turning_radius {
                    Some(follower.command(robot, min_radius))
                } else {
                    pursue(robot, &path.borrow())
                }
            });
            let mut twist = Twist::default();
            [twist.linear.x, twist.angular.z] = command.unwrap_or_default();
            cmd_vel.send(&twist);
        }
    };
    tokio::select! {
        () = shutdown.requested() => {}
        () = steer => {}
    }
    cmd_vel.send(&Twist::default());
    Ok(())
}

/// The speed and the rate of turn. Nothing, which is a stop, if the path is empty or the robot is at its end.
fn pursue(robot: Pose, path: &[Pose]) -> Option<[f64; 2]> {
    let here = robot.position();
    let ahead = &path[here.nearest_of(path.iter().map(|pose| pose.position()))?.0..];
    let aim = ahead
        .iter()
        .find(|pose| pose.position().distance(here) >= LOOKAHEAD)
        .or(ahead.last())?;
    let aim = robot
        .isometry()
        .inverse_transform_point(&Point2::new(aim.x, aim.y));
    let (distance, bearing) = (aim.coords.norm(), aim.y.atan2(aim.x));
    if distance <= ARRIVED_WITHIN {
        return None;
    }
    let speed =
        SPEED * (distance / LOOKAHEAD).min(1.0) * (1.0 - bearing.abs() / TURN_FIRST).max(0.0);
    Some([speed, (4.0 * bearing).clamp(-TURN_RATE, TURN_RATE)])
}
