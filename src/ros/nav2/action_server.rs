//! A ROS 2 action server, made of three services and two topics as the action design has it.
//! r2r's own never forgets a goal, and leaves a client that cancels waiting.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use r2r::action_msgs::msg::{GoalInfo, GoalStatus, GoalStatusArray};
use r2r::action_msgs::srv::CancelGoal;
use r2r::{ServiceRequest, WrappedActionTypeSupport as Action};
use tokio::sync::Notify;

use crate::ros::convert;
use crate::ros::driver::Hub;
use crate::ros::executor::{Fatal, Outlet, Wiring, latched, lock, reliable, reply};

/// More goals than this at once are rejected.
const MAX_RUNNING: usize = 64;
/// Beyond this many, the oldest results expire early.
const MAX_RESULTS: usize = 256;
/// A finished goal's status is news only briefly, and long lists slow every client down.
const MAX_LISTED_RESULTS: usize = 16;

/// The constants of `action_msgs/GoalStatus`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unknown = 0,
    Accepted = 1,
    Executing = 2,
    Canceling = 3,
    Succeeded = 4,
    Canceled = 5,
    Aborted = 6,
}

struct Running<A: Action> {
    info: GoalInfo,
    state: State,
    cancel: Arc<Notify>,
    waiting: Vec<ServiceRequest<A::GetResult>>,
}

struct Finished<A: Action> {
    info: GoalInfo,
    state: State,
    result: Arc<A::Result>,
    at: Instant,
}

struct Server<A: Action> {
    hub: Arc<Hub>,
    running: Vec<Running<A>>,
    /// The oldest is first.
    finished: Vec<Finished<A>>,
    status: Outlet<GoalStatusArray>,
}

/// `execute` succeeds with `Ok` and aborts with `Err`. Its future is dropped when the goal is cancelled.
pub fn serve<A, F>(
    wiring: &mut Wiring,
    hub: &Arc<Hub>,
    name: &str,
    execute: fn(Arc<Hub>, A::Goal) -> F,
) -> Result<(), Fatal>
where
    A: Action<Goal: Send, Result: Send + Sync> + 'static,
    F: Future<Output = Result<A::Result, A::Result>> + Send + 'static,
{
    // Clients wait for the feedback topic, although these actions have none to give.
    wiring.advertise::<A::FeedbackMessage>(&format!("{name}/_action/feedback"), reliable(10))?;
    let status = wiring.advertise(&format!("{name}/_action/status"), latched(1))?;
    let shared = Arc::new(Mutex::new(Server::<A> {
        hub: hub.clone(),
        running: Vec::new(),
        finished: Vec::new(),
        status,
    }));

    let (server, hub) = (shared.clone(), hub.clone());
    wiring.serve_later::<A::SendGoal>(&format!("{name}/_action/send_goal"), move |request| {
        let (goal_id, goal) = A::destructure_goal_request_msg(request.message.clone());
        let info = GoalInfo {
            goal_id,
            stamp: hub.clock.stamp(),
        };
        let cancel = hub
            .with(|engine| engine.is_active())
            .then(|| lock(&server).accept(&info))
            .flatten();
        reply(
            request,
            A::make_goal_response_msg(cancel.is_some(), info.stamp.clone()),
        );
        let Some(cancel) = cancel else { return };
        let (server, hub) = (server.clone(), hub.clone());
        tokio::spawn(async move {
            lock(&server).begin(&info);
            let outcome = tokio::select! {
                biased;
                () = cancel.notified() => Err(A::Result::default()),
                outcome = execute(hub, goal) => outcome,
            };
            lock(&server).finish(&info, outcome);
        });
    })?;
    let server = shared.clone();
    wiring.serve_later(&format!("{name}/_action/get_result"), move |request| {
        lock(&server).get_result(request)
    })?;
    let server = shared.clone();
    wiring
        .serve::<CancelGoal::Service>(&format!("{name}/_action/cancel_goal"), move |request| {
            lock(&server).cancel(&request.goal_info)
        })?;
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            lock(&shared).expire();
        }
    });
    Ok(())
}

impl<A: Action<Result: Send + Sync> + 'static> Server<A> {
    fn accept(&mut self, info: &GoalInfo) -> Option<Arc<Notify>> {
        if self.running.len() >= MAX_RUNNING
            || self
                .states()
                .any(|(known, _)| known.goal_id == info.goal_id)
        {
            return None;
        }
        let cancel = Arc::<Notify>::default();
        self.running.push(Running {
            info: info.clone(),
            state: State::Accepted,
            cancel: cancel.clone(),
            waiting: Vec::new(),
        });
        self.publish_status();
        Some(cancel)
    }

    fn begin(&mut self, info: &GoalInfo) {
        if let Some(goal) = self
            .running
            .iter_mut()
            .find(|goal| goal.info == *info && goal.state == State::Accepted)
        {
            goal.state = State::Executing;
            self.publish_status();
        }
    }

    fn finish(&mut self, info: &GoalInfo, outcome: Result<A::Result, A::Result>) {
        let Some(goal) = self
            .running
            .extract_if(.., |goal| goal.info == *info)
            .next()
        else {
            return;
        };
        let (state, result) = match outcome {
            _ if goal.state == State::Canceling => (State::Canceled, A::Result::default()),
            Ok(result) => (State::Succeeded, result),
            Err(result) => (State::Aborted, result),
        };
        let result = Arc::new(result);
        for request in goal.waiting {
            Self::send_result(request, state, result.clone());
        }
        self.finished.push(Finished {
            info: goal.info,
            state,
            result,
            at: Instant::now(),
        });
        self.finished
            .drain(..self.finished.len().saturating_sub(MAX_RESULTS));
        self.publish_status();
    }

    fn get_result(&mut self, request: ServiceRequest<A::GetResult>) {
        let id = A::destructure_result_request_msg(request.message.clone());
        if let Some(goal) = self.running.iter_mut().find(|goal| goal.info.goal_id == id) {
            return goal.waiting.push(request);
        }
        let goal = self.finished.iter().find(|goal| goal.info.goal_id == id);
        let (state, result) = goal.map_or((State::Unknown, Arc::default()), |goal| {
            (goal.state, goal.result.clone())
        });
        Self::send_result(request, state, result);
    }

    /// A result may be large, and no other reply should wait while it is packed.
    fn send_result(request: ServiceRequest<A::GetResult>, state: State, result: Arc<A::Result>) {
        tokio::task::spawn_blocking(move || {
            reply(
                request,
                A::make_result_response_msg(state as i8, Arc::unwrap_or_clone(result)),
            )
        });
    }

    /// Cancels the goal with the id, and all accepted by the stamp. With neither, it cancels all.
    fn cancel(&mut self, request: &GoalInfo) -> CancelGoal::Response {
        let has_id = request.goal_id.uuid.iter().any(|&byte| byte != 0);
        let until = Some(convert::time(&request.stamp)).filter(|stamp| !stamp.is_zero());
        let mut goals_canceling = Vec::new();
        for goal in &mut self.running {
            let by_stamp = until.map_or(!has_id, |until| convert::time(&goal.info.stamp) <= until);
            if by_stamp || goal.info.goal_id == request.goal_id {
                goal.state = State::Canceling;
                goal.cancel.notify_one();
                goals_canceling.push(goal.info.clone());
            }
        }
        let return_code = if !goals_canceling.is_empty() {
            self.publish_status();
            CancelGoal::Response::ERROR_NONE as i8
        } else if !has_id {
            CancelGoal::Response::ERROR_REJECTED as i8
        } else if self
            .finished
            .iter()
            .any(|goal| goal.info.goal_id == request.goal_id)
        {
            CancelGoal::Response::ERROR_GOAL_TERMINATED as i8
        } else {
            CancelGoal::Response::ERROR_UNKNOWN_GOAL_ID as i8
        };
        CancelGoal::Response {
            return_code,
            goals_canceling,
        }
    }

    fn expire(&mut self) {
        let lifetime = self.hub.params().node().action_server_result_timeout;
        if self
            .finished
            .extract_if(.., |goal| goal.at.elapsed().as_secs_f64() > lifetime)
            .count()
            > 0
        {
            self.publish_status();
        }
    }

    /// The running goals, then the finished ones from the newest.
    fn states(&self) -> impl Iterator<Item = (&GoalInfo, State)> {
        let running = self.running.iter().map(|goal| (&goal.info, goal.state));
        running.chain(
            self.finished
                .iter()
                .rev()
                .map(|goal| (&goal.info, goal.state)),
        )
    }

    fn publish_status(&self) {
        let listed = self.states().take(self.running.len() + MAX_LISTED_RESULTS);
        let status_list = listed
            .map(|(info, state)| GoalStatus {
                goal_info: info.clone(),
                status: state as i8,
            })
            .collect();
        self.status.send(&GoalStatusArray { status_list });
    }
}
