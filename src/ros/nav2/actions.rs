//! The actions `compute_path_to_pose` and `compute_path_through_poses`. Each goal becomes a request
//! to the engine, and the engine's result becomes the action's result.

use std::sync::Arc;

use r2r::nav_msgs::msg::Path;
use r2r::nav2_msgs::action::{ComputePathThroughPoses, ComputePathToPose};
use tokio::sync::oneshot;

use super::action_server;
use super::distro::PathAction;
use crate::Pose;
use crate::engine::{ActionGoal, ActionResult, RequestId};
use crate::ros::driver::Driver;
use crate::ros::executor::Executor;
use crate::ros::{FatalError, lock};

pub fn serve(executor: &mut Executor, driver: &Arc<Driver>) -> Result<(), FatalError> {
    serve_action::<ComputePathToPose::Action>(executor, driver, "compute_path_to_pose")?;
    serve_action::<ComputePathThroughPoses::Action>(executor, driver, "compute_path_through_poses")
}

fn serve_action<A: PathAction + 'static>(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    name: &str,
) -> Result<(), FatalError> {
    action_server::serve::<A, _>(executor, driver, name, execute::<A>)
}

async fn execute<A: PathAction>(
    driver: Arc<Driver>,
    goal: A::Goal,
) -> Result<A::Result, A::Result> {
    let started_at = driver.clock.now();
    let (result_sender, result_receiver) = oneshot::channel();
    let _request = PendingRequest::submit(&driver, A::read_goal(goal), result_sender);
    let Ok(result) = result_receiver.await else {
        return Err(A::Result::default());
    };
    let planning_time = driver.clock.now().saturating_sub(started_at);
    let plan = match result {
        Ok(plan) => plan,
        Err(error) => {
            let empty_path = driver.path_message(&[]);
            return Err(A::result_message(empty_path, planning_time, Some(error)));
        }
    };
    // A long path is slow to serialize, so that is not done on the thread that sends heartbeats.
    let path = tokio::task::spawn_blocking(move || build_and_publish_path(&driver, &plan.poses));
    match path.await {
        Ok(path) => Ok(A::result_message(path, planning_time, None)),
        Err(_shutting_down) => Err(A::Result::default()),
    }
}

/// Builds the message of a path. A managed node also publishes it on `plan`, as Nav2 does.
fn build_and_publish_path(driver: &Driver, poses: &[Pose]) -> Path {
    let path = driver.path_message(poses);
    if driver.params().node().managed && driver.path_publisher.subscriber_count() > 0 {
        driver.path_publisher.publish(&path);
    }
    path
}

/// A request that the engine is working on. If this is dropped before the result has arrived,
/// because the goal was cancelled, the request is cancelled in the engine too.
struct PendingRequest {
    driver: Arc<Driver>,
    id: RequestId,
}

impl PendingRequest {
    fn submit(
        driver: &Arc<Driver>,
        goal: ActionGoal,
        result_sender: oneshot::Sender<ActionResult>,
    ) -> Self {
        let id = driver.with_engine(|engine| {
            let id = engine.handle_action_goal(goal);
            // The sender is stored before `with_engine` returns, which may deliver the result.
            lock(&driver.result_senders).insert(id, result_sender);
            id
        });
        Self {
            driver: driver.clone(),
            id,
        }
    }
}

impl Drop for PendingRequest {
    fn drop(&mut self) {
        let is_unanswered = lock(&self.driver.result_senders).remove(&self.id).is_some();
        if is_unanswered {
            self.driver
                .with_engine(|engine| engine.cancel_action_goal(self.id));
        }
    }
}
