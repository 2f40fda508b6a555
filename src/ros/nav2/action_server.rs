//! A ROS 2 action server, built from the three services and two topics that an action consists of.
//!
//! r2r's own action server is not used. It never frees a finished goal, and a client that cancels
//! a goal is left waiting.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use r2r::action_msgs::msg::{GoalInfo, GoalStatus, GoalStatusArray};
use r2r::action_msgs::srv::CancelGoal;
use r2r::{ServiceRequest, WrappedActionTypeSupport as Action};
use tokio::sync::Notify;

use crate::ros::driver::Driver;
use crate::ros::executor::{Executor, respond};
use crate::ros::publisher::Publisher;
use crate::ros::qos::{latched, reliable};
use crate::ros::{FatalError, convert, lock};

/// A new goal is rejected while this many goals are running.
const MAX_RUNNING_GOALS: usize = 64;
/// If there are more finished goals than this, the oldest are removed before their timeout.
const MAX_FINISHED_GOALS: usize = 256;
/// The status topic lists only this many finished goals. Clients need a final status only for a
/// short time, and a long list slows all of them down.
const MAX_LISTED_FINISHED_GOALS: usize = 16;
/// How often results that have timed out are removed.
const EXPIRY_CHECK_PERIOD: Duration = Duration::from_millis(500);

/// The values are the constants of `action_msgs/GoalStatus`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum GoalState {
    Unknown = 0,
    Accepted = 1,
    Executing = 2,
    Canceling = 3,
    Succeeded = 4,
    Canceled = 5,
    Aborted = 6,
}

struct RunningGoal<A: Action> {
    info: GoalInfo,
    state: GoalState,
    /// Tells the goal's task that the goal is cancelled.
    cancel_signal: Arc<Notify>,
    /// The requests for the result. They are answered when the goal finishes.
    result_requests: Vec<ServiceRequest<A::GetResult>>,
}

struct FinishedGoal<A: Action> {
    info: GoalInfo,
    state: GoalState,
    result: Arc<A::Result>,
    finished_at: Instant,
}

struct ActionServer<A: Action> {
    driver: Arc<Driver>,
    running: Vec<RunningGoal<A>>,
    /// The oldest goal is first.
    finished: Vec<FinishedGoal<A>>,
    status_publisher: Publisher<GoalStatusArray>,
}

/// Serves the action `name`, and runs `execute` in a new task for each goal.
///
/// The goal succeeds if `execute` returns `Ok`, and is aborted if it returns `Err`. If the goal is
/// cancelled, the future of `execute` is dropped.
pub fn serve<A, F>(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    name: &str,
    execute: fn(Arc<Driver>, A::Goal) -> F,
) -> Result<(), FatalError>
where
    A: Action<Goal: Send, Result: Send + Sync> + 'static,
    F: Future<Output = Result<A::Result, A::Result>> + Send + 'static,
{
    let name_of = |part: &str| format!("{name}/_action/{part}");
    // These actions give no feedback, but clients wait until the feedback topic exists.
    executor.advertise::<A::FeedbackMessage>(&name_of("feedback"), reliable(10))?;
    let server = Arc::new(Mutex::new(ActionServer::<A> {
        driver: driver.clone(),
        running: Vec::new(),
        finished: Vec::new(),
        status_publisher: executor.advertise(&name_of("status"), latched(1))?,
    }));

    executor.serve_deferred::<A::SendGoal>(&name_of("send_goal"), {
        let server = server.clone();
        let driver = driver.clone();
        move |request| handle_send_goal(&server, &driver, request, execute)
    })?;
    executor.serve_deferred(&name_of("get_result"), {
        let server = server.clone();
        move |request| lock(&server).handle_get_result(request)
    })?;
    executor.serve::<CancelGoal::Service>(&name_of("cancel_goal"), {
        let server = server.clone();
        move |request| lock(&server).handle_cancel(&request.goal_info)
    })?;
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(EXPIRY_CHECK_PERIOD).await;
            lock(&server).remove_expired_goals();
        }
    });
    Ok(())
}

/// Accepts or rejects a goal. If the goal is accepted, this starts the task that executes it.
fn handle_send_goal<A, F>(
    server: &Arc<Mutex<ActionServer<A>>>,
    driver: &Arc<Driver>,
    request: ServiceRequest<A::SendGoal>,
    execute: fn(Arc<Driver>, A::Goal) -> F,
) where
    A: Action<Goal: Send, Result: Send + Sync> + 'static,
    F: Future<Output = Result<A::Result, A::Result>> + Send + 'static,
{
    let (goal_id, goal) = A::destructure_goal_request_msg(request.message.clone());
    let info = GoalInfo {
        goal_id,
        stamp: driver.clock.stamp(),
    };
    let cancel_signal = if driver.with_engine(|engine| engine.is_active()) {
        lock(server).accept(&info)
    } else {
        None
    };
    let is_accepted = cancel_signal.is_some();
    let response = A::make_goal_response_msg(is_accepted, info.stamp.clone());
    respond(request, response);
    let Some(cancel_signal) = cancel_signal else {
        return;
    };

    let server = server.clone();
    let driver = driver.clone();
    tokio::spawn(async move {
        lock(&server).start_executing(&info);
        let outcome = tokio::select! {
            biased;
            () = cancel_signal.notified() => Err(A::Result::default()),
            outcome = execute(driver, goal) => outcome,
        };
        lock(&server).finish(&info, outcome);
    });
}

impl<A: Action<Result: Send + Sync> + 'static> ActionServer<A> {
    /// Adds a running goal, and returns its cancel signal. Returns `None` if too many goals are
    /// running, or if the goal's id is already in use.
    fn accept(&mut self, info: &GoalInfo) -> Option<Arc<Notify>> {
        let is_duplicate = self
            .goal_states()
            .any(|(known, _)| known.goal_id == info.goal_id);
        if self.running.len() >= MAX_RUNNING_GOALS || is_duplicate {
            return None;
        }
        let cancel_signal = Arc::<Notify>::default();
        self.running.push(RunningGoal {
            info: info.clone(),
            state: GoalState::Accepted,
            cancel_signal: cancel_signal.clone(),
            result_requests: Vec::new(),
        });
        self.publish_status();
        Some(cancel_signal)
    }

    /// Marks a goal as executing, unless it has already been cancelled.
    fn start_executing(&mut self, info: &GoalInfo) {
        let goal = self.running.iter_mut().find(|goal| goal.info == *info);
        if let Some(goal) = goal
            && goal.state == GoalState::Accepted
        {
            goal.state = GoalState::Executing;
            self.publish_status();
        }
    }

    /// Stores the result of a goal, and sends it to the clients that are waiting for it.
    fn finish(&mut self, info: &GoalInfo, outcome: Result<A::Result, A::Result>) {
        let Some(index) = self.running.iter().position(|goal| goal.info == *info) else {
            return;
        };
        let goal = self.running.remove(index);
        let (state, result) = match outcome {
            _ if goal.state == GoalState::Canceling => (GoalState::Canceled, A::Result::default()),
            Ok(result) => (GoalState::Succeeded, result),
            Err(result) => (GoalState::Aborted, result),
        };
        let result = Arc::new(result);
        for request in goal.result_requests {
            Self::send_result(request, state, result.clone());
        }
        self.finished.push(FinishedGoal {
            info: goal.info,
            state,
            result,
            finished_at: Instant::now(),
        });
        let excess = self.finished.len().saturating_sub(MAX_FINISHED_GOALS);
        self.finished.drain(..excess);
        self.publish_status();
    }

    fn handle_get_result(&mut self, request: ServiceRequest<A::GetResult>) {
        let id = A::destructure_result_request_msg(request.message.clone());
        if let Some(goal) = self.running.iter_mut().find(|goal| goal.info.goal_id == id) {
            goal.result_requests.push(request);
        } else if let Some(goal) = self.finished.iter().find(|goal| goal.info.goal_id == id) {
            Self::send_result(request, goal.state, goal.result.clone());
        } else {
            Self::send_result(request, GoalState::Unknown, Arc::default());
        }
    }

    /// Responds from another thread. A large result is slow to serialize, and other responses
    /// must not wait for it.
    fn send_result(
        request: ServiceRequest<A::GetResult>,
        state: GoalState,
        result: Arc<A::Result>,
    ) {
        tokio::task::spawn_blocking(move || {
            let response = A::make_result_response_msg(state as i8, Arc::unwrap_or_clone(result));
            respond(request, response);
        });
    }

    /// Cancels the goal that has the request's id, and every goal that was accepted at or before
    /// the request's stamp. A request with neither an id nor a stamp cancels all goals.
    fn handle_cancel(&mut self, request: &GoalInfo) -> CancelGoal::Response {
        let has_id = request.goal_id.uuid.iter().any(|&byte| byte != 0);
        let stamp = convert::time(&request.stamp);
        let has_stamp = !stamp.is_zero();
        let cancels_all = !has_id && !has_stamp;

        let mut goals_canceling = Vec::new();
        for goal in &mut self.running {
            let matches_id = goal.info.goal_id == request.goal_id;
            let matches_stamp = has_stamp && convert::time(&goal.info.stamp) <= stamp;
            if cancels_all || matches_id || matches_stamp {
                goal.state = GoalState::Canceling;
                goal.cancel_signal.notify_one();
                goals_canceling.push(goal.info.clone());
            }
        }

        let is_finished = self
            .finished
            .iter()
            .any(|goal| goal.info.goal_id == request.goal_id);
        let return_code = if !goals_canceling.is_empty() {
            self.publish_status();
            CancelGoal::Response::ERROR_NONE as i8
        } else if !has_id {
            CancelGoal::Response::ERROR_REJECTED as i8
        } else if is_finished {
            CancelGoal::Response::ERROR_GOAL_TERMINATED as i8
        } else {
            CancelGoal::Response::ERROR_UNKNOWN_GOAL_ID as i8
        };
        CancelGoal::Response {
            return_code,
            goals_canceling,
        }
    }

    fn remove_expired_goals(&mut self) {
        let timeout_s = self.driver.params().node().action_server_result_timeout;
        let old_count = self.finished.len();
        self.finished
            .retain(|goal| goal.finished_at.elapsed().as_secs_f64() <= timeout_s);
        if self.finished.len() < old_count {
            self.publish_status();
        }
    }

    /// Lists the running goals, and then the finished goals from the newest to the oldest.
    fn goal_states(&self) -> impl Iterator<Item = (&GoalInfo, GoalState)> {
        let running = self.running.iter().map(|goal| (&goal.info, goal.state));
        let finished = self.finished.iter().map(|goal| (&goal.info, goal.state));
        running.chain(finished.rev())
    }

    fn publish_status(&self) {
        let status_list = self
            .goal_states()
            .take(self.running.len() + MAX_LISTED_FINISHED_GOALS)
            .map(|(info, state)| GoalStatus {
                goal_info: info.clone(),
                status: state as i8,
            })
            .collect();
        self.status_publisher
            .publish(&GoalStatusArray { status_list });
    }
}
