//! The planner's client. It either publishes `goal_pose`, or acts like a behaviour tree of Nav2.

mod goal;
mod publisher;
mod recovery;
mod tree;

use astar_planner::Pose;
use fastrand::Rng;
use goal::GoalSource;
use publisher::GoalPublisher;
use tree::BehaviourTree;

use super::mission::{Mission, Mode};
use super::robot::Robot;
use super::scene::Scene;
use super::virtual_node::VirtualNode;

/// Something that has happened between the client and the planner. Times are in seconds.
pub enum ClientEvent {
    /// A path has been published on the topic `plan`. An empty path stops the robot.
    Published(Vec<Pose>),
    /// The behaviour tree's request has been answered with a path.
    Answered {
        path: Vec<Pose>,
        requested_at: f64,
    },
    /// The behaviour tree's request has failed with this status.
    Refused(&'static str),
    /// `is_path_valid` has said that the robot's path is valid.
    Validated,
    ClearedCostmap,
    /// The tree has stopped the robot, because a try that began at `began_at` has failed. A try
    /// includes the second request that follows a first failure at once.
    TryFailed {
        cause: &'static str,
        began_at: f64,
    },
    /// The last refusal is one that no recovery can help with. It alone makes the tree abort.
    CannotRecover,
    /// The tree has given up. The goal is sent to a new tree a little later.
    Aborted,
}

pub enum Client<'a> {
    Publisher(GoalPublisher<'a>),
    Tree(BehaviourTree<'a>),
}

impl<'a> Client<'a> {
    pub fn new(mission: &'a Mission, rng: Rng) -> Self {
        let goal = GoalSource::new(mission, rng);
        match mission.mode {
            Mode::ActiveGoal => Self::Publisher(GoalPublisher::new(goal)),
            Mode::Tree | Mode::ValidatingTree => Self::Tree(BehaviourTree::new(goal)),
        }
    }

    pub fn send_again_soon(&mut self) {
        match self {
            Self::Publisher(publisher) => publisher.goal.is_updated = true,
            Self::Tree(tree) => tree.goal.is_updated = true,
        }
    }

    /// Sends what is due, lets the engine work, and returns what has happened.
    pub fn tick(
        &mut self,
        step: u32,
        node: &mut VirtualNode,
        robot: &mut Robot,
        scene: &Scene,
    ) -> Vec<ClientEvent> {
        match self {
            Self::Publisher(publisher) => publisher.tick(step, node, robot),
            Self::Tree(tree) => tree.tick(node, robot, scene),
        }
    }
}
