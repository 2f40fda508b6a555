//! What happens to marks when localisation jumps, and when the map is replaced.

use std::time::Duration;

use astar_planner::Pose;
use astar_planner::internal::engine::{StampedPose, TransformStamped};

use crate::fixture::{Fixture, hall};
use crate::sim::geometry::{Area, Xy, direction, xy};
use crate::sim::slam::MapMessage;

/// A robot whose pose is `map` → `odom` → `base_link`. Its lidar marks, but never clears.
struct Robot {
    fixture: Fixture,
    odom: Pose,
    in_odom: Pose,
    /// How far into the future localisation dates its transforms, as AMCL does.
    dated_ahead: Duration,
    /// What the lidar measures straight ahead.
    range: f64,
}

impl Robot {
    fn new(dated_ahead_s: f64) -> Self {
        let values = [
            ("raytrace_max_range", 0.0.into()),
            // A sonar's nominal range must not widen the area in which marks follow a jump.
            ("plugins", "static_layer obstacle_layer sonars".into()),
            ("obstacle_layer.observation_sources", "scan".into()),
            ("sonars.plugin", "RangeSensorLayer".into()),
            ("sonars.topics", "sonar".into()),
        ];
        let mut fixture = Fixture::new(&hall([]), &values);
        fixture.robot = None;
        let mut robot = Self {
            fixture,
            odom: Pose::default(),
            in_odom: Pose::new(2.025, 4.025, 0.0),
            dated_ahead: Duration::from_secs_f64(dated_ahead_s),
            range: f64::NAN,
        };
        robot.run_for(2.0);
        robot
    }

    fn run_for(&mut self, seconds: f64) {
        let until = self.fixture.time + seconds;
        for step in 0.. {
            if self.fixture.time >= until {
                break;
            }
            self.fixture.step();
            let now = self.fixture.stamp();
            // Localisation is slower than the lidar, so some scans fall within a jump.
            if step % 4 == 0 {
                self.send("map", "odom", self.odom, now + self.dated_ahead);
            }
            self.send("odom", "base_link", self.in_odom, now);
            self.fixture.send_scan(0, [self.range]);
            self.fixture.settle();
        }
    }

    fn send(&mut self, parent: &str, child: &str, pose: Pose, stamp: Duration) {
        self.fixture.engine.handle_transform(&TransformStamped {
            child: child.into(),
            pose: StampedPose {
                stamp,
                ..StampedPose::flat(parent, pose)
            },
            is_static: false,
        });
    }

    /// Marks a point this far ahead, which the lidar then no longer sees.
    fn glimpse(&mut self, range: f64) {
        self.range = range;
        self.run_for(0.5);
        self.range = f64::NAN;
        self.run_for(0.5);
    }
}

#[track_caller]
fn assert_marks(fixture: &Fixture, expected: &[Xy]) {
    let marks = fixture.lethal_in(Area::new([0.2, 11.8], [0.2, 5.8]));
    let is_same = marks.len() == expected.len()
        && marks
            .iter()
            .zip(expected)
            .all(|(mark, expected)| (mark - expected).norm() < 0.06);
    assert!(is_same, "{marks:?}");
}

#[test]
fn marks_near_the_robot_follow_a_wrong_jump_and_its_correction() {
    for dated_ahead_s in [0.0, 1.0] {
        let mut robot = Robot::new(dated_ahead_s);
        robot.glimpse(1.0);
        robot.range = 2.0;
        robot.odom = Pose::new(4.0, 0.0, 0.0);
        robot.run_for(1.5);
        assert_marks(&robot.fixture, &[xy(7.1, 4.025), xy(8.1, 4.025)]);
        robot.odom = Pose::default();
        robot.run_for(1.5);
        assert_marks(&robot.fixture, &[xy(3.1, 4.025), xy(4.1, 4.025)]);
    }
}

#[test]
fn a_jump_in_heading_turns_the_marks_and_removes_those_out_of_range() {
    let mut robot = Robot::new(0.0);
    robot.glimpse(1.0);
    robot.in_odom.x += 6.0;
    robot.glimpse(1.0);
    assert_marks(&robot.fixture, &[xy(3.1, 4.025), xy(9.1, 4.025)]);
    // This turns the robot where it stands.
    let turn = 0.5;
    let position = xy(8.025, 4.025);
    let origin = position - nalgebra::Rotation2::new(turn) * position;
    robot.odom = Pose::new(origin.x, origin.y, turn);
    robot.run_for(0.5);
    assert_marks(&robot.fixture, &[position + direction(turn) * 1.08]);
}

#[test]
fn a_small_correction_changes_no_mark() {
    let mut robot = Robot::new(0.0);
    robot.glimpse(1.0);
    robot.odom = Pose::new(0.0, 0.4, 0.02);
    robot.run_for(0.5);
    assert_marks(&robot.fixture, &[xy(3.1, 4.025)]);
}

#[test]
fn marks_stay_when_slam_changes_the_map_and_go_when_another_floor_replaces_it() {
    let first_floor = hall([Area::new([1.0, 9.0], [6.0, 6.1])]);
    let mut robot = Robot::new(0.0);
    robot.fixture.send_map(MapMessage::of(&first_floor));
    robot.run_for(0.2);
    robot.glimpse(1.0);
    robot.range = 2.0;
    robot.run_for(0.5);
    let with_pallet = first_floor.with([Area::new([10.0, 11.0], [6.5, 7.3])]);
    robot.fixture.send_map(MapMessage {
        origin: xy(-0.1, -0.05),
        ..MapMessage::of(&with_pallet)
    });
    robot.fixture.step();
    assert_eq!(
        robot
            .fixture
            .lethal_in(Area::new([1.0, 9.0], [1.0, 5.0]))
            .len(),
        2
    );

    robot
        .fixture
        .send_map(MapMessage::of(&hall([Area::new([3.0, 11.0], [7.0, 7.1])])));
    robot.fixture.step();
    assert_marks(&robot.fixture, &[xy(4.1, 4.025)]);
}

#[test]
fn the_marks_of_a_wall_go_when_a_similar_floor_has_a_door_there() {
    let wall = Area::new([4.1, 4.2], [3.5, 4.5]);
    let mut robot = Robot::new(0.0);
    robot.fixture.send_map(MapMessage::of(&hall([wall])));
    robot.run_for(0.2);
    robot.glimpse(2.0);
    robot.glimpse(1.0);
    robot.fixture.send_map(MapMessage::of(&hall([])));
    robot.fixture.step();
    assert_marks(&robot.fixture, &[xy(3.1, 4.025)]);
}

#[test]
fn a_path_that_a_jump_has_left_the_robot_far_from_is_not_valid() {
    let mut robot = Robot::new(0.0);
    let path_along = |y: f64| [2.0, 2.05, 2.1].map(|x| Pose::new(x, y, 0.0));
    let is_valid = |robot: &mut Robot, y: f64| {
        let engine = &mut robot.fixture.engine;
        engine.blocked_ahead("map", &path_along(y), f64::INFINITY) == Some(Vec::new())
    };
    assert!(is_valid(&mut robot, 4.0) && is_valid(&mut robot, 6.0));
    robot.odom = Pose::new(0.0, 2.0, 0.0);
    robot.run_for(1.0);
    assert!(!is_valid(&mut robot, 4.0));
    assert!(is_valid(&mut robot, 6.0));
}
