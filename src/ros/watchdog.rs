//! Says what the node is waiting for, and notices a reset of the clock.

use std::time::Duration;

use super::diagnostics::Report;
use super::frames::FrameError;
use super::mapping::Update;
use super::node::Node;
use crate::formats::Level;

pub async fn watch(node: &Node) {
    let mut last_now = Duration::ZERO;
    loop {
        // Latched inputs arrive within the first round, and need no warning.
        tokio::time::sleep(Duration::from_millis(500)).await;
        let (params, now) = (node.params(), node.clock.now());
        if std::mem::replace(&mut last_now, now) > now + Duration::from_secs(1) {
            node.log.say(Level::Warning, "the clock has gone back: forgetting transforms and scan marks");
            node.mailbox.post(Update::clear_all());
        }
        if node.costmap().is_none() {
            node.diagnostics
                .report("map", Report::new(Level::Warning, "waiting_for_map", node.waiting_for_map()));
        }
        let pose = match node.frames.robot(&params) {
            Ok(_) => Report::ok("the robot's pose is known"),
            Err(_) if now.is_zero() => Report::new(
                Level::Warning,
                "waiting_for_clock",
                "waiting for /clock, since use_sim_time is true",
            ),
            Err(stale @ FrameError::Stale { .. }) => Report::new(Level::Warning, "stale_pose", stale),
            Err(missing) => Report::new(
                Level::Warning,
                "waiting_for_transform",
                format!("waiting for the robot's pose: {missing}"),
            ),
        };
        node.diagnostics.report("robot", pose);
        let refusals = node.log.recent_refusals();
        let inputs = if refusals.is_empty() {
            Report::ok("no message was refused lately")
        } else {
            Report::new(Level::Warning, "refused", refusals.join("; "))
        };
        node.diagnostics.record("inputs", inputs);
    }
}
