//! A fixture whose robot has a heading, and asks for paths as Nav2 or a publisher of goals does.

use astar_planner::internal::engine::StampedPose;
use astar_planner::{Params, Pose};

use crate::fixture::Fixture;
use crate::sim::floor::Floor;
use crate::sim::mission::STEP;
use crate::sim::slam::MapMessage;

pub struct Drive {
    pub fixture: Fixture,
    pub robot: Pose,
}

impl Drive {
    pub fn new(params: Params, map: &Floor, robot: Pose) -> Self {
        let mut fixture = Fixture::without_map(params);
        fixture.send_map(MapMessage::of(map));
        let mut drive = Self { fixture, robot };
        drive.step();
        drive
    }

    /// Advances the time by one step, and sends the robot's pose.
    pub fn step(&mut self) {
        self.fixture.step();
        let stamp = self.fixture.stamp();
        self.fixture.send_pose(stamp, self.robot.into());
        self.fixture.settle();
    }

    pub fn stand_for(&mut self, seconds: f64) {
        for _ in 0..(seconds / STEP).round() as u32 {
            self.step();
        }
    }

    pub fn move_to(&mut self, pose: Pose) {
        self.robot = pose;
        self.step();
    }

    /// The answer of the action `ComputePathToPose`.
    #[track_caller]
    pub fn request(&mut self, goal: Pose) -> Vec<Pose> {
        self.fixture.request(StampedPose::flat("map", goal));
        self.fixture.settle();
        self.fixture.action_results.pop().unwrap().unwrap().poses
    }

    /// Publishes a goal on `goal_pose`.
    pub fn send_goal(&mut self, goal: Pose) {
        let goal = StampedPose::flat("map", goal);
        self.fixture.engine.handle_goal(goal);
        self.fixture.settle();
    }

    /// The path that was last published.
    pub fn published_path(&self) -> &[Pose] {
        let paths = &self.fixture.paths_with_headings;
        paths.last().map_or(&[], Vec::as_slice)
    }
}

#[track_caller]
pub fn assert_ends_at(path: &[Pose], goal: Pose) {
    let end = path[path.len() - 1];
    let error = (end.x - goal.x).hypot(end.y - goal.y) + (end.yaw - goal.yaw).abs();
    assert!(error < 1e-9, "the path ends at {end:?}, not at {goal:?}");
}
