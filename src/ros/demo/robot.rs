//! `demo_robot`: a robot with a lidar and no physics, in a warehouse where a pallet is not on the map.

use std::f64::consts::TAU;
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

use crate::formats::{OBSTACLE, Picture, TRAIL};
use crate::grid::{Cell, walk};
use crate::ros::convert::pose_message;
use crate::ros::executor::{Fatal, reliable};
use crate::ros::process::{self, Process};
use crate::{Costmap, MapFile, OccupancyMap, Params, Point, Pose};

const START: Pose = Pose::new(0.8, 0.8, 0.0);
const GOAL: Pose = Pose::new(11.2, 7.2, 0.0);
/// Two opposite corners. It blocks the aisle that the first path takes.
const PALLET: [Point; 2] = [Point::new(2.6, 2.5), Point::new(3.4, 3.4)];
const STEP: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(180);
const BEAMS: u32 = 360;
const LIDAR_RANGE: f64 = 6.0;

#[derive(Parser)]
struct Args {
    /// The warehouse's map file
    map: PathBuf,
    /// Where to write a PNG of the drive
    picture: PathBuf,
    /// Stay up after the drive, for more goals
    #[arg(long)]
    stay: bool,
}

/// Drives to the demo's goal, and succeeds on arrival.
pub fn demo_robot() -> ExitCode {
    let args = Args::parse_from(std::env::args().take_while(|arg| arg != "--ros-args"));
    process::run("demo_robot", async |process| run(process, &args).await)
}

async fn run(process: Process, args: &Args) -> Result<(), Fatal> {
    let Process {
        mut wiring,
        clock,
        settings,
        mut shutdown,
    } = process;
    let params = settings.params;
    let world = World(MapFile::load(&args.map)?.map);
    let (sender, twist) = watch::channel(Twist::default());
    wiring.subscribe("cmd_vel", reliable(1), move |command| {
        _ = sender.send_replace(command)
    })?;
    let (sender, first_plan) = watch::channel(Vec::new());
    wiring.subscribe("plan", reliable(1), move |plan: Path| {
        if sender.borrow().is_empty() {
            sender.send_replace(
                plan.poses
                    .iter()
                    .map(|p| Pose::new(p.pose.position.x, p.pose.position.y, 0.0))
                    .collect(),
            );
        }
    })?;
    let tf = wiring.advertise("/tf", reliable(100))?;
    let scan = wiring.advertise("scan", QosProfile::sensor_data())?;
    let goal = wiring.advertise("goal_pose", reliable(1))?;
    let _spinning = wiring.spin();

    let (mut robot, mut trail, mut arrived) = (START, Vec::new(), false);
    let (began, mut ticks) = (Instant::now(), tokio::time::interval(STEP));
    for tick in 0u64.. {
        tokio::select! {
            () = shutdown.requested() => return if arrived { Ok(()) } else { Err("interrupted".into()) },
            _ = ticks.tick() => {}
        }
        robot = moved(robot, &twist.borrow());
        let header = Header {
            stamp: clock.stamp(),
            frame_id: params.frames().global_frame.clone(),
        };
        tf.send(&transform(
            header.clone(),
            &params.frames().robot_base_frame,
            robot,
        ));
        if tick % 5 == 0 {
            scan.send(&world.scan(
                Header {
                    frame_id: params.frames().robot_base_frame.clone(),
                    ..header.clone()
                },
                robot,
            ));
        }
        if arrived {
            continue;
        }
        trail.push(robot);
        let to_go = robot.position().distance(GOAL.position());
        if tick % 100 == 50 && first_plan.borrow().is_empty() {
            println!("Sending the goal {}", GOAL.position());
            goal.send(&PoseStamped {
                header,
                pose: pose_message(GOAL),
            });
        } else if tick % 100 == 50 {
            println!(
                "The robot is at {}, {to_go:4.1} m from the goal",
                robot.position()
            );
        }
        if to_go < 0.1 {
            world
                .draw(&params, &first_plan.borrow(), &trail)
                .save(false, &args.picture)?;
            println!(
                "Arrived after {:.0?}. The drive is drawn in {}",
                began.elapsed(),
                args.picture.display()
            );
            arrived = true;
            if !args.stay {
                break;
            }
        } else if world.nearest_obstacle(robot) < params.robot_shape().robot_radius - 0.05 {
            return Err(format!("the robot hit something at {}", robot.position()).into());
        } else if began.elapsed() > PATIENCE {
            return Err(format!("the robot has not arrived after {PATIENCE:?}").into());
        }
    }
    Ok(())
}

fn moved(robot: Pose, twist: &Twist) -> Pose {
    let (ahead, turn) = (
        twist.linear.x * STEP.as_secs_f64(),
        twist.angular.z * STEP.as_secs_f64(),
    );
    Pose::new(
        robot.x + ahead * robot.yaw.cos(),
        robot.y + ahead * robot.yaw.sin(),
        robot.yaw + turn,
    )
}

fn transform(header: Header, child: &str, pose: Pose) -> TFMessage {
    let transform = Transform {
        translation: Vector3 {
            x: pose.x,
            y: pose.y,
            z: 0.0,
        },
        rotation: pose_message(pose).orientation,
    };
    TFMessage {
        transforms: vec![TransformStamped {
            header,
            child_frame_id: child.into(),
            transform,
        }],
    }
}

/// The map, and the pallet that is missing from it.
struct World(OccupancyMap);

impl World {
    fn on_pallet(&self, cell: Cell) -> bool {
        let ([low, high], at) = (PALLET, self.0.geometry().world_point(cell.centre()));
        (low.x..high.x).contains(&at.x) && (low.y..high.y).contains(&at.y)
    }

    /// The distance to the first obstacle in a direction, or infinity.
    fn range(&self, from: Point, angle: f64) -> f64 {
        let geometry = self.0.geometry();
        let to = Point::new(
            from.x + LIDAR_RANGE * angle.cos(),
            from.y + LIDAR_RANGE * angle.sin(),
        );
        let mut cells = 0.0;
        let unbroken = walk(
            geometry.grid_point(from),
            geometry.grid_point(to),
            |cell, length| {
                let free = geometry.contains(cell)
                    && self.0.data()[geometry.offset(cell)] == 0
                    && !self.on_pallet(cell);
                cells += if free { length } else { length / 2.0 };
                free
            },
        );
        if unbroken {
            f64::INFINITY
        } else {
            cells * geometry.resolution()
        }
    }

    fn ranges(&self, robot: Pose) -> impl Iterator<Item = f64> {
        (0..BEAMS).map(move |beam| {
            self.range(
                robot.position(),
                robot.yaw + TAU * f64::from(beam) / f64::from(BEAMS),
            )
        })
    }

    fn nearest_obstacle(&self, robot: Pose) -> f64 {
        self.ranges(robot).fold(f64::INFINITY, f64::min)
    }

    fn scan(&self, header: Header, robot: Pose) -> LaserScan {
        let angle_increment = (TAU / f64::from(BEAMS)) as f32;
        LaserScan {
            header,
            angle_max: angle_increment * (BEAMS - 1) as f32,
            angle_increment,
            range_max: LIDAR_RANGE as f32,
            ranges: self.ranges(robot).map(|range| range as f32).collect(),
            ..LaserScan::default()
        }
    }

    fn draw(&self, params: &Params, first_plan: &[Pose], trail: &[Pose]) -> Picture {
        let mut picture = Picture::of(&Costmap::new(&self.0, params));
        picture.tint(
            self.0
                .geometry()
                .bounds()
                .cells()
                .filter(|&cell| self.on_pallet(cell)),
            OBSTACLE,
            0.85,
        );
        picture.line(first_plan, TRAIL);
        picture.path(trail);
        picture.ends(START.position(), GOAL.position());
        picture
    }
}
