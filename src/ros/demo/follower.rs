//! The `path_follower` program, which follows the path on `plan` by publishing `cmd_vel`.
//!
//! A round robot is steered by pure pursuit. Any other robot is steered by the library's
//! `Follower`.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use nalgebra::Point2;
use r2r::geometry_msgs::msg::Twist;
use r2r::nav_msgs::msg::Path;
use tokio::sync::watch;

use super::pose_listener::PoseListener;
use crate::demo_controller::{Follower, MAX_PATH_AGE};
use crate::params::MotionModel;
use crate::ros::process::{self, Process};
use crate::ros::publisher::Publisher;
use crate::ros::qos::reliable;
use crate::ros::{FatalError, convert};
use crate::{Params, Pose};

const MAX_SPEED_M_PER_S: f64 = 0.6;
const MAX_TURN_RATE_RAD_PER_S: f64 = 1.5;
/// The rate of turn, in rad/s, for each radian between the robot's heading and its target.
const TURN_GAIN: f64 = 4.0;
const LOOKAHEAD_M: f64 = 0.3;
const GOAL_TOLERANCE_M: f64 = 0.05;
/// If the target is further than this to one side, the robot turns on the spot.
const TURN_ON_SPOT_BEARING_RAD: f64 = 0.6;
/// A command is published at least this often, even if no TF message arrives.
const MAX_COMMAND_PERIOD: Duration = Duration::from_millis(100);

/// Runs the follower until SIGINT or SIGTERM.
pub fn path_follower() -> ExitCode {
    process::run("path_follower", run)
}

async fn run(process: Process) -> Result<(), FatalError> {
    let Process {
        mut executor,
        clock,
        settings,
        mut shutdown,
    } = process;
    let pose_listener = PoseListener::subscribe(&mut executor, clock, settings.params.frames())?;
    let (path_sender, path) = watch::channel(Vec::new());
    executor.subscribe("plan", reliable(1), move |message: Path| {
        path_sender.send_replace(convert::poses(&message));
    })?;
    let cmd_vel = executor.advertise("cmd_vel", reliable(1))?;
    let _spin_guard = executor.spin();

    tokio::select! {
        () = shutdown.requested() => {}
        () = control_loop(&settings.params, &pose_listener, path, &cmd_vel) => {}
    }
    cmd_vel.publish(&stop_command());
    Ok(())
}

/// Publishes a command after each TF message. Unlike a fixed rate, this also works with a
/// simulation that runs faster than real time.
async fn control_loop(
    params: &Params,
    pose_listener: &PoseListener,
    mut path: watch::Receiver<Vec<Pose>>,
    cmd_vel: &Publisher<Twist>,
) {
    let steering = &params.planner().steering;
    // This is `None` for a round robot, which follows only the positions of a path.
    let min_turning_radius_m = match steering.motion_model {
        MotionModel::Round if !params.robot_shape().has_footprint() => None,
        MotionModel::Round | MotionModel::Differential | MotionModel::Omni => Some(0.0),
        MotionModel::Ackermann => Some(steering.minimum_turning_radius),
    };
    let mut follower = Follower::default();
    let mut path_received_at = Instant::now();
    loop {
        let tf_received = pose_listener.tf_received.notified();
        let _ = tokio::time::timeout(MAX_COMMAND_PERIOD, tf_received).await;
        if path.has_changed().unwrap_or(false) {
            follower.follow(path.borrow_and_update().clone());
            path_received_at = Instant::now();
        }
        let command = match (pose_listener.robot_pose(), min_turning_radius_m) {
            _ if path_received_at.elapsed() > MAX_PATH_AGE => stop_command(),
            (None, _) => stop_command(),
            (Some(robot), Some(radius_m)) => {
                let [speed, turn_rate] = follower.command(robot, radius_m);
                twist_message(speed, turn_rate)
            }
            (Some(robot), None) => pure_pursuit(robot, &path.borrow()),
        };
        cmd_vel.publish(&command);
    }
}

/// Steers towards the lookahead pose. The robot stops if the path is empty or it is at the end.
fn pure_pursuit(robot: Pose, path: &[Pose]) -> Twist {
    let Some(target) = lookahead_pose(robot, path) else {
        return stop_command();
    };
    let in_robot_frame = robot
        .isometry()
        .inverse_transform_point(&Point2::new(target.x, target.y));
    let distance_m = in_robot_frame.coords.norm();
    let bearing_rad = in_robot_frame.y.atan2(in_robot_frame.x);
    if distance_m <= GOAL_TOLERANCE_M {
        return stop_command();
    }
    let approach_factor = (distance_m / LOOKAHEAD_M).min(1.0);
    let bearing_factor = (1.0 - bearing_rad.abs() / TURN_ON_SPOT_BEARING_RAD).max(0.0);
    let speed = MAX_SPEED_M_PER_S * approach_factor * bearing_factor;
    let turn_rate =
        (TURN_GAIN * bearing_rad).clamp(-MAX_TURN_RATE_RAD_PER_S, MAX_TURN_RATE_RAD_PER_S);
    twist_message(speed, turn_rate)
}

/// Starting from the pose nearest to the robot, finds the first that is at least `LOOKAHEAD_M`
/// away, or else the last pose. Returns `None` if the path is empty.
fn lookahead_pose(robot: Pose, path: &[Pose]) -> Option<&Pose> {
    let position = robot.position();
    let (nearest_index, _) = position.nearest_of(path.iter().map(|pose| pose.position()))?;
    path[nearest_index..]
        .iter()
        .find(|pose| pose.position().distance(position) >= LOOKAHEAD_M)
        .or(path.last())
}

fn twist_message(speed: f64, turn_rate: f64) -> Twist {
    let mut twist = Twist::default();
    twist.linear.x = speed;
    twist.angular.z = turn_rate;
    twist
}

fn stop_command() -> Twist {
    Twist::default()
}
