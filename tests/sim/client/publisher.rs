//! A client that publishes its goal on `goal_pose`, and subscribes to `plan`.

use super::ClientEvent;
use super::goal::GoalSource;
use crate::sim::robot::Robot;
use crate::sim::virtual_node::VirtualNode;

pub struct GoalPublisher<'a> {
    pub goal: GoalSource<'a>,
}

impl<'a> GoalPublisher<'a> {
    pub fn new(goal: GoalSource<'a>) -> Self {
        Self { goal }
    }

    pub fn tick(&mut self, step: u32, node: &mut VirtualNode, robot: &Robot) -> Vec<ClientEvent> {
        let mission = self.goal.mission;
        self.goal.advance(node.time, robot);
        let is_stream_due = self.goal.is_streaming && step.is_multiple_of(mission.steps_per_goal);
        if node.time >= mission.starts_at() && (self.goal.is_updated || is_stream_due) {
            node.engine.handle_goal(self.goal.take_message());
        }
        node.settle();
        node.paths.clear();
        let paths = node.paths_with_headings.drain(..);
        paths.map(ClientEvent::Published).collect()
    }
}
