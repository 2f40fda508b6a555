//! Which goal is active, and which path the controller holds.

mod pursuit;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pursuit::Pursuit;
use r2r::geometry_msgs::msg::{PoseStamped, PoseWithCovarianceStamped};
use r2r::std_srvs::srv::Trigger;
use tokio::sync::watch;

use super::Fatal;
use super::diagnostics::Report;
use super::node::{Node, Worker};
use super::wiring::{Wiring, reliable};
use crate::formats::Level;
use crate::path::blocked_poses;
use crate::{Costmap, Params, Plan, Point, Pose};

/// A goal, or the order to have none.
#[derive(Default)]
struct Order {
    goal: Option<PoseStamped>,
    /// Also stops the goal's search.
    over: AtomicBool,
}

pub struct Goals {
    node: Arc<Node>,
    orders: watch::Receiver<Arc<Order>>,
    worker: Worker,
    /// The path of ours that the controller has not finished. It may be for an earlier goal.
    driving: Option<Plan>,
}

impl Goals {
    pub fn listen(wiring: &mut Wiring, node: &Arc<Node>) -> Result<Self, Fatal> {
        let (sender, orders) = watch::channel(Arc::new(Order { goal: None, over: true.into() }));
        let canceller = sender.clone();
        wiring.subscribe("goal_pose", reliable(10), move |goal| {
            sender
                .send_replace(Arc::new(Order { goal: Some(goal), ..Order::default() }))
                .over
                .store(true, Relaxed);
        })?;
        wiring.serve::<Trigger::Service>("cancel_goal", move |_| {
            // Even after arrival, the controller may still be on its final approach.
            let old = canceller.send_replace(Arc::new(Order { goal: None, over: true.into() }));
            let success = !old.over.swap(true, Relaxed);
            let message = if success { "the goal is cancelled" } else { "there is no active goal" };
            Trigger::Response { success, message: message.into() }
        })?;
        let owner = node.clone();
        wiring.subscribe("initialpose", reliable(10), move |message| set_initial_pose(&owner, &message))?;
        node.diagnostics.record("goal", Report::new(Level::Info, "idle", "there is no goal"));
        Ok(Self { node: node.clone(), orders, worker: Worker::default(), driving: None })
    }

    /// Carries out each order until the next one comes.
    pub async fn pursue(&mut self) {
        let mut orders = self.orders.clone();
        let mut next = orders.changed().await;
        while next.is_ok() {
            let order = orders.borrow_and_update().clone();
            let carry_out = async {
                if let Some(goal) = &order.goal {
                    Pursuit::new(self, &order, goal).run().await;
                    order.over.store(true, Relaxed);
                } else {
                    self.stop_robot();
                    self.node
                        .diagnostics
                        .announce("goal", Report::new(Level::Info, "cancelled", "cancelled"));
                }
                std::future::pending().await
            };
            next = tokio::select! {
                biased;
                changed = orders.changed() => changed,
                never = carry_out => never,
            };
        }
    }

    pub fn shut_down(&self) {
        if !self.orders.borrow().over.swap(true, Relaxed) {
            self.node.plan.send(&self.node.path_message(&[]));
        }
    }

    fn stop_robot(&mut self) {
        self.node.plan.send(&self.node.path_message(&[]));
        self.driving = None;
    }

    fn is_blocked_ahead(&self, robot: Pose, costmap: &Costmap, params: &Params) -> bool {
        let Some(plan) = &self.driving else { return false };
        let points: Vec<Point> = plan.poses.iter().map(|pose| pose.position()).collect();
        let (nearest, _) = plan.nearest_pose(robot.position());
        blocked_poses(costmap, params, &points).last().is_some_and(|&blocked| blocked >= nearest)
    }

    fn must_stop(&self) -> bool {
        let params = self.node.params();
        match (self.node.frames.robot(&params), self.node.costmap()) {
            (Ok(robot), Some(costmap)) => self.is_blocked_ahead(robot, &costmap, &params),
            _ => self.driving.is_some(),
        }
    }
}

fn set_initial_pose(node: &Node, message: &PoseWithCovarianceStamped) {
    match node.frames.locate(&message.header, &message.pose.pose) {
        Ok(start) if (start.point.x + start.point.y).is_finite() => {
            node.frames.set_initial_pose(start.pose());
            if let Err(cause) = node.frames.robot(&node.params()) {
                node.log
                    .say(Level::Warning, &format!("initialpose is not used once /tf is heard, and {cause}"));
            }
        }
        Ok(_) => node.log.refuse("initialpose", "pose.position is not finite"),
        Err(cause) => node.log.refuse("initialpose", cause),
    }
}
