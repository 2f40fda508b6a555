//! The object that C++ holds. It gives the library's `PluginPlanner` a clock and a thread for its
//! jobs, and keeps every panic from unwinding into the planner server.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use astar_planner::internal::engine::{
    JobResult, Level, Now, PluginPlanner, PluginRequest, PluginSettings, RobotTracker,
};

use crate::bridge::ffi;
use crate::convert;

/// Asking Nav2 whether a request has been cancelled takes a lock, so it is done only this often.
const CANCEL_CHECK_PERIOD: Duration = Duration::from_millis(1);
/// The thread that builds landmark tables has a `nice` value that is this much higher than that of
/// the process, so that it does not delay the controller.
const JOB_NICENESS: i32 = 5;

pub struct Planner {
    created: Instant,
    /// A plan holds this lock from beginning to end.
    state: Mutex<PlannerWithJobs>,
    /// This has a lock of its own, so that the robot is followed during a plan too.
    robot: Mutex<RobotTracker>,
}

struct PlannerWithJobs {
    planner: PluginPlanner,
    /// The threads whose results have not been taken yet. All but the last have been cancelled.
    jobs: Vec<JoinHandle<JobResult>>,
}

pub fn new_planner(id: &str, parameters: &[ffi::Parameter]) -> Result<Box<Planner>, String> {
    catch_panic(|| {
        let settings = PluginSettings::read(id, &convert::to_parameters(parameters))?;
        Ok(Box::new(Planner {
            created: Instant::now(),
            state: Mutex::new(PlannerWithJobs::new(settings)),
            robot: Mutex::default(),
        }))
    })?
}

/// The methods that C++ calls. They are described in `bridge`.
impl Planner {
    pub fn declarations(&self) -> Result<Vec<ffi::Parameter>, String> {
        lock(&self.state).run_or_reset(|state| {
            let declarations = state.planner.settings().declarations().into_iter();
            declarations.map(convert::from_declaration).collect()
        })
    }

    pub fn set_parameters(&self, parameters: &[ffi::Parameter]) -> Result<(), String> {
        lock(&self.state).run_or_reset(|PlannerWithJobs { planner, .. }| {
            let parameters = convert::to_parameters(parameters);
            if let Some(settings) = planner.settings().changed(&parameters)? {
                planner.set_settings(settings);
            }
            Ok(())
        })?
    }

    pub fn copy_costs(&self, costmap: &ffi::Costmap) -> Result<(), String> {
        lock(&self.state).run_or_reset(|state| state.planner.copy_costs(&convert::to_view(costmap)))
    }

    pub fn plan(
        &self,
        request: &ffi::Request,
        cancel_checker: &ffi::CancelChecker,
    ) -> Result<ffi::Answer, String> {
        lock(&self.state).run_or_reset(|state| {
            let request = PluginRequest {
                start: convert::to_pose(&request.start),
                viapoints: request.viapoints.iter().map(convert::to_pose).collect(),
                goal: convert::to_pose(&request.goal),
                footprint: convert::to_footprint(request),
                robot: lock(&self.robot).clone(),
                cancel: Arc::default(),
            };
            let stopwatch = cancelling_stopwatch(cancel_checker, &request.cancel);
            state.take_job_results();
            let result = state.planner.plan(&request, self.now(), &stopwatch);
            convert::from_result(result)
        })
    }

    pub fn tick(&self, robot_poses: &[ffi::Pose]) -> Result<(), String> {
        catch_panic(|| {
            let mut poses = robot_poses.iter().map(convert::to_pose);
            if let Some(global) = poses.next() {
                let in_odom = poses.next();
                lock(&self.robot).handle_pose(&global, in_odom.as_ref(), self.now());
            }
        })?;
        // If a plan is running, the next tick does the rest.
        let Ok(mut state) = self.state.try_lock() else {
            return Ok(());
        };
        state.run_or_reset(|state| {
            state.take_job_results();
            state.start_due_job(self.now());
        })
    }

    pub fn take_log_lines(&self) -> Result<Vec<ffi::LogLine>, String> {
        lock(&self.state).run_or_reset(|state| {
            let lines = state.planner.take_log_lines().into_iter();
            lines
                .map(|(level, text)| ffi::LogLine {
                    is_warning: level != Level::Info,
                    text,
                })
                .collect()
        })
    }

    /// The plugin has no use for the stamps of messages, so both clocks are the steady one.
    fn now(&self) -> Now {
        let steady = self.created.elapsed();
        Now {
            ros: steady,
            steady,
        }
    }
}

impl PlannerWithJobs {
    fn new(settings: PluginSettings) -> Self {
        Self {
            planner: PluginPlanner::new(settings),
            jobs: Vec::new(),
        }
    }

    /// Runs `work`. A panic may leave the planner half changed, so it is then replaced by a new one.
    fn run_or_reset<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T, String> {
        catch_panic(|| work(self))
            .inspect_err(|_| *self = Self::new(self.planner.settings().clone()))
    }

    fn start_due_job(&mut self, now: Now) {
        if let Some(job) = self.planner.poll_job(now) {
            self.jobs.push(std::thread::spawn(move || {
                // If this fails, the job only competes with the other threads as an equal.
                let _ = rustix::process::nice(JOB_NICENESS);
                let began = Instant::now();
                job.run(&|| began.elapsed())
            }));
        }
    }

    /// A job that has panicked has no result. Plans are still optimal without it.
    fn take_job_results(&mut self) {
        let finished = self.jobs.extract_if(.., |job| job.is_finished());
        for result in finished.filter_map(|job| job.join().ok()) {
            self.planner.handle_job_result(result);
        }
    }
}

/// Stops the job that builds landmark tables, so that no thread runs after a cleanup.
impl Drop for PlannerWithJobs {
    fn drop(&mut self) {
        self.planner.cancel_job();
        for job in self.jobs.drain(..) {
            let _ = job.join();
        }
    }
}

/// A search reads its stopwatch regularly, so that is where Nav2 is asked about a cancellation.
fn cancelling_stopwatch(
    checker: &ffi::CancelChecker,
    cancel: &AtomicBool,
) -> impl Fn() -> Duration {
    let began = Instant::now();
    let next_check = Cell::new(Duration::ZERO);
    move || {
        let elapsed = began.elapsed();
        if elapsed >= next_check.get() {
            next_check.set(elapsed + CANCEL_CHECK_PERIOD);
            // A stopwatch cannot return an error, so an exception from C++ ends the search with a
            // panic. That becomes an exception again when it has left the search.
            match checker.is_cancelled() {
                Ok(true) => cancel.store(true, Ordering::Relaxed),
                Ok(false) => {}
                Err(exception) => panic!("the check for a cancellation failed: {exception}"),
            }
        }
        elapsed
    }
}

fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let cause = text_of_panic(payload.as_ref());
        format!("astar_planner had an internal error, which should be reported: {cause}")
    })
}

fn text_of_panic(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let literal = payload.downcast_ref::<&str>().copied();
    formatted.or(literal).unwrap_or("a panic with no message")
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
