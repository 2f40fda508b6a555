//! The `demo_robot` program: a simulated robot that has a lidar and no physics.
//!
//! It sends one goal to the planner, moves exactly as `cmd_vel` says, and publishes its pose and
//! its scans. When it arrives, it saves a picture of the drive.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use r2r::QosProfile;
use r2r::geometry_msgs::msg::{PoseStamped, Transform, TransformStamped, Twist, Vector3};
use r2r::nav_msgs::msg::Path;
use r2r::sensor_msgs::msg::LaserScan;
use r2r::std_msgs::msg::Header;
use r2r::tf2_msgs::msg::TFMessage;
use tokio::sync::watch;

use super::warehouse::Warehouse;
use crate::formats::{Picture, PlaceKind};
use crate::ros::FatalError;
use crate::ros::convert::pose_message;
use crate::ros::executor::Executor;
use crate::ros::process::{self, Process};
use crate::ros::publisher::Publisher;
use crate::ros::qos::reliable;
use crate::{MapFile, Params, Pose};

const START: Pose = Pose::new(0.8, 0.8, 0.0);
const GOAL: Pose = Pose::new(11.2, 7.2, 0.0);
const GOAL_TOLERANCE_M: f64 = 0.1;
/// An obstacle must be this far inside `robot_radius` to count as a collision.
const COLLISION_TOLERANCE_M: f64 = 0.05;
/// The demo fails if the robot has not arrived after this time.
const TIMEOUT: Duration = Duration::from_secs(180);
const PICTURE_SENTENCE: &str = "The robot has arrived. The blue path is the one that it drove.";

const TICK_PERIOD: Duration = Duration::from_millis(20);
const TICKS_PER_SCAN: u64 = 5;
/// Once in this many ticks, the robot sends its goal or prints its progress.
const TICKS_PER_REPORT: u64 = 100;
const FIRST_REPORT_TICK: u64 = 50;
/// RViz gets this many ticks to draw the map, from when it subscribes to the scan.
const TICKS_FOR_RVIZ_TO_DRAW: u64 = 150;

#[derive(Parser)]
struct Args {
    /// The warehouse's map file
    map: PathBuf,
    /// Where to write a PNG of the drive
    picture: PathBuf,
    /// Wait for RViz before the drive, and stay up after it for more goals
    #[arg(long)]
    with_rviz: bool,
}

/// Drives to the demo's goal. The exit code is a success if the robot arrives.
pub fn demo_robot() -> ExitCode {
    let args = Args::parse_from(std::env::args().take_while(|arg| arg != "--ros-args"));
    process::run("demo_robot", async |process| run(process, &args).await)
}

async fn run(process: Process, args: &Args) -> Result<(), FatalError> {
    let Process {
        mut executor,
        clock,
        settings,
        mut shutdown,
    } = process;
    let warehouse = Warehouse::new(MapFile::load(&args.map)?.map);
    let mut robot = Robot::new(&mut executor, settings.params, warehouse)?;
    let _spin_guard = executor.spin();

    let started_at = Instant::now();
    let mut ticks = tokio::time::interval(TICK_PERIOD);
    let mut has_arrived = false;
    let mut ticks_with_rviz = 0;
    for tick in 0u64.. {
        tokio::select! {
            () = shutdown.requested() => break,
            _ = ticks.tick() => {}
        }
        robot.move_for_one_tick();
        let header = Header {
            stamp: clock.stamp(),
            frame_id: robot.params.frames().global_frame.clone(),
        };
        robot.publish_pose(header.clone());
        if tick % TICKS_PER_SCAN == 0 {
            robot.publish_scan(&header);
        }
        if has_arrived {
            continue;
        }

        if args.with_rviz && ticks_with_rviz < TICKS_FOR_RVIZ_TO_DRAW {
            // The planner is the scan's other subscriber.
            if robot.scan_publisher.subscriber_count() >= 2 {
                ticks_with_rviz += 1;
            } else if tick % TICKS_PER_REPORT == FIRST_REPORT_TICK {
                println!("Waiting for RViz");
            }
            continue;
        }

        robot.trail.push(robot.pose);
        if tick % TICKS_PER_REPORT == FIRST_REPORT_TICK {
            robot.send_goal_or_print_progress(header);
        }
        if robot.distance_to_goal_m() < GOAL_TOLERANCE_M {
            robot.picture().save(PICTURE_SENTENCE, &args.picture)?;
            println!(
                "Arrived after {:.0?}. The drive is drawn in {}",
                started_at.elapsed(),
                args.picture.display()
            );
            has_arrived = true;
            if !args.with_rviz {
                break;
            }
        } else if robot.is_in_collision() {
            return Err(format!("the robot hit something at {}", robot.pose.position()).into());
        } else if started_at.elapsed() > TIMEOUT {
            return Err(format!("the robot has not arrived after {TIMEOUT:?}").into());
        }
    }
    if has_arrived {
        Ok(())
    } else {
        Err("interrupted".into())
    }
}

struct Robot {
    params: Params,
    warehouse: Warehouse,
    pose: Pose,
    /// The robot's pose at each tick until it arrived.
    trail: Vec<Pose>,
    /// The latest message on `cmd_vel`.
    command: watch::Receiver<Twist>,
    /// The first path that the planner found. It is empty until then.
    first_path: watch::Receiver<Vec<Pose>>,
    tf_publisher: Publisher<TFMessage>,
    scan_publisher: Publisher<LaserScan>,
    goal_publisher: Publisher<PoseStamped>,
}

impl Robot {
    fn new(
        executor: &mut Executor,
        params: Params,
        warehouse: Warehouse,
    ) -> Result<Self, FatalError> {
        let (command_sender, command) = watch::channel(Twist::default());
        executor.subscribe("cmd_vel", reliable(1), move |twist| {
            command_sender.send_replace(twist);
        })?;
        let (path_sender, first_path) = watch::channel(Vec::new());
        executor.subscribe("plan", reliable(1), move |path: Path| {
            if path_sender.borrow().is_empty() {
                path_sender.send_replace(poses_without_yaw(&path));
            }
        })?;
        Ok(Self {
            params,
            warehouse,
            pose: START,
            trail: Vec::new(),
            command,
            first_path,
            tf_publisher: executor.advertise("/tf", reliable(100))?,
            scan_publisher: executor.advertise("scan", QosProfile::sensor_data())?,
            goal_publisher: executor.advertise("goal_pose", reliable(1))?,
        })
    }

    fn move_for_one_tick(&mut self) {
        let command = self.command.borrow();
        let distance_m = command.linear.x * TICK_PERIOD.as_secs_f64();
        let turn_rad = command.angular.z * TICK_PERIOD.as_secs_f64();
        let Pose { x, y, yaw } = self.pose;
        self.pose = Pose::new(
            x + distance_m * yaw.cos(),
            y + distance_m * yaw.sin(),
            yaw + turn_rad,
        );
    }

    /// Publishes the transform from the global frame to the robot's base frame.
    fn publish_pose(&self, header: Header) {
        let transform = Transform {
            translation: Vector3 {
                x: self.pose.x,
                y: self.pose.y,
                z: 0.0,
            },
            rotation: pose_message(self.pose).orientation,
        };
        self.tf_publisher.publish(&TFMessage {
            transforms: vec![TransformStamped {
                header,
                child_frame_id: self.params.frames().robot_base_frame.clone(),
                transform,
            }],
        });
    }

    /// Publishes a scan with the same stamp as the pose.
    fn publish_scan(&self, pose_header: &Header) {
        let header = Header {
            stamp: pose_header.stamp.clone(),
            frame_id: self.params.frames().robot_base_frame.clone(),
        };
        let scan = self.warehouse.scan_message(header, self.pose);
        self.scan_publisher.publish(&scan);
    }

    /// The goal is sent repeatedly until the planner has answered with a path.
    fn send_goal_or_print_progress(&self, header: Header) {
        if self.first_path.borrow().is_empty() {
            println!("Sending the goal {}", GOAL.position());
            self.goal_publisher.publish(&PoseStamped {
                header,
                pose: pose_message(GOAL),
            });
        } else {
            println!(
                "The robot is at {}, {:4.1} m from the goal",
                self.pose.position(),
                self.distance_to_goal_m()
            );
        }
    }

    fn distance_to_goal_m(&self) -> f64 {
        self.pose.position().distance(GOAL.position())
    }

    fn is_in_collision(&self) -> bool {
        let min_clearance_m = self.params.robot_shape().robot_radius - COLLISION_TOLERANCE_M;
        self.warehouse.clearance_m(self.pose) < min_clearance_m
    }

    /// Draws the warehouse, the first path, and the poses that the robot really drove through.
    fn picture(&self) -> Picture {
        let mut picture = self.warehouse.picture(&self.params);
        picture.draw_track(&self.first_path.borrow(), "first planned path");
        picture.draw_path(&self.trail);
        picture.draw_place(PlaceKind::Goal, GOAL.position().into(), "goal");
        picture.draw_place(PlaceKind::Start, START.into(), "start");
        picture
    }
}

fn poses_without_yaw(path: &Path) -> Vec<Pose> {
    path.poses
        .iter()
        .map(|stamped| Pose::new(stamped.pose.position.x, stamped.pose.position.y, 0.0))
        .collect()
}
