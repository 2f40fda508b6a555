//! `compute_path_to_pose` and `compute_path_through_poses`, as requests to the engine.

use std::sync::Arc;

use r2r::nav2_msgs::action::{ComputePathThroughPoses, ComputePathToPose};
use tokio::sync::oneshot;

use super::action_server;
use super::distro::PathAction;
use crate::engine::RequestId;
use crate::ros::driver::Hub;
use crate::ros::executor::{Fatal, Wiring, lock};

pub fn serve(wiring: &mut Wiring, hub: &Arc<Hub>) -> Result<(), Fatal> {
    type ToPose = ComputePathToPose::Action;
    type Through = ComputePathThroughPoses::Action;
    action_server::serve::<ToPose, _>(wiring, hub, "compute_path_to_pose", execute::<ToPose>)?;
    action_server::serve::<Through, _>(
        wiring,
        hub,
        "compute_path_through_poses",
        execute::<Through>,
    )
}

async fn execute<A: PathAction>(hub: Arc<Hub>, goal: A::Goal) -> Result<A::Result, A::Result> {
    let (began, query, (sender, answer)) = (hub.clock.now(), A::query(goal), oneshot::channel());
    let _pending = hub.with(|engine| {
        let request_id = engine.handle_action_goal(query);
        lock(&hub.answers).insert(request_id, sender);
        Pending(hub.clone(), request_id)
    });
    let answer = answer.await.map_err(|_| A::Result::default())?;
    let time = hub.clock.now().saturating_sub(began);
    let plan = answer.map_err(|failure| A::result(hub.path(&[]), time, Some(failure)))?;
    // A long path takes a while to pack, so this runs off the thread that sends heartbeats.
    let packed = tokio::task::spawn_blocking(move || {
        let path = hub.path(&plan.poses);
        if hub.params().node().managed && hub.plan.listeners() > 0 {
            hub.plan.send(&path);
        }
        path
    });
    Ok(A::result(
        packed.await.map_err(|_| A::Result::default())?,
        time,
        None,
    ))
}

/// Withdraws its request if the goal is cancelled before the answer.
struct Pending(Arc<Hub>, RequestId);

impl Drop for Pending {
    fn drop(&mut self) {
        let is_unanswered = lock(&self.0.answers).remove(&self.1).is_some();
        if is_unanswered {
            self.0.with(|engine| engine.cancel_action_goal(self.1));
        }
    }
}
