//! Answers each goal with a path of `position.z` poses, and does nothing else.

use std::time::Duration;

use futures::{FutureExt, StreamExt};
use r2r::QosProfile;
use r2r::geometry_msgs::msg::PoseStamped;
use r2r::nav_msgs::msg::Path;

fn main() -> r2r::Result<()> {
    let mut node = r2r::Node::create(r2r::Context::create()?, "echo", "")?;
    let mut goals = node.subscribe::<PoseStamped>("echo_goal", QosProfile::default())?;
    let plan = node.create_publisher::<Path>("echo_plan", QosProfile::default())?;
    loop {
        node.spin_once(Duration::from_millis(100));
        while let Some(Some(goal)) = goals.next().now_or_never() {
            let count = goal.pose.position.z as usize;
            plan.publish(&Path {
                header: goal.header.clone(),
                poses: vec![goal; count],
            })?;
        }
    }
}
