//! Runs the engine, which has no clock, threads or I/O of its own.
//!
//! The driver gives the engine the time, runs its jobs on worker threads, and sends each of its
//! outputs to the part of the node that publishes it.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use r2r::nav_msgs::msg::Path;
use r2r::std_msgs::msg::Header;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{oneshot, watch};

use super::clock::Clock;
use super::process::lower_priority;
use super::publisher::Publisher;
use super::reports::diagnostics::DiagnosticsPublisher;
use super::reports::incidents::IncidentToWrite;
use super::reports::log::Log;
use super::{convert, lock};
use crate::config::Settings;
use crate::engine::{
    ActionResult, Engine, Job, Now, Output, RequestId, Revision, View, Worker, frame_name,
    paths_worth_publishing,
};
use crate::{Costmap, Params, Pose};

/// Owns the engine. All the callbacks and threads of the node share one driver.
pub struct Driver {
    engine: Mutex<Engine>,
    /// The zero of the engine's steady time.
    started_at: Instant,
    pub clock: Clock,
    global_frame: String,
    log: Log,
    diagnostics: DiagnosticsPublisher,
    pub path_publisher: Publisher<Path>,
    /// Sends to the thread that publishes paths.
    path_sender: Sender<Vec<Pose>>,
    /// Sends to the worker threads. The index is a `Worker`.
    job_senders: [Sender<Job>; Worker::ALL.len()],
    /// Sends to the thread that publishes maps and costmaps.
    costmap_sender: Sender<Output>,
    /// Sends to the thread that writes incidents.
    pub incident_sender: Sender<IncidentToWrite>,
    /// Sends to the task that serves the costmap filters.
    filter_sender: UnboundedSender<Output>,
    /// For each action goal that has no result yet, where to send the result.
    pub result_senders: Mutex<BTreeMap<RequestId, oneshot::Sender<ActionResult>>>,
    /// The costmap includes every change up to this revision.
    applied_revision: watch::Sender<Revision>,
    /// The engine must be polled within this time. Receivers are woken only when it gets shorter.
    poll_timeout: watch::Sender<Duration>,
}

/// The engine's outputs that other parts of the node handle.
pub struct OutputReceivers {
    /// Maps and costmap updates.
    pub costmap: Receiver<Output>,
    pub incidents: Receiver<IncidentToWrite>,
    /// The outputs of the costmap filters, and the mask topics to subscribe to.
    #[cfg_attr(not(nav2), expect(dead_code))]
    pub filters: UnboundedReceiver<Output>,
}

impl Driver {
    /// Creates the engine, and starts the worker threads and the thread that publishes paths.
    pub fn start(
        settings: Settings,
        clock: Clock,
        log: Log,
        diagnostics: DiagnosticsPublisher,
        path_publisher: Publisher<Path>,
    ) -> (Arc<Self>, OutputReceivers) {
        let (path_sender, path_receiver) = channel();
        let (costmap_sender, costmap_receiver) = channel();
        let (incident_sender, incident_receiver) = channel();
        let (filter_sender, filter_receiver) = unbounded_channel();
        let job_channels = Worker::ALL.map(|_| channel());
        let driver = Arc::new(Self {
            global_frame: frame_name(&settings.params.frames().global_frame).into(),
            engine: Mutex::new(Engine::new(settings)),
            started_at: Instant::now(),
            job_senders: job_channels.each_ref().map(|(sender, _)| sender.clone()),
            result_senders: Mutex::default(),
            applied_revision: watch::Sender::default(),
            poll_timeout: watch::Sender::default(),
            clock,
            log,
            diagnostics,
            path_publisher,
            path_sender,
            costmap_sender,
            incident_sender,
            filter_sender,
        });

        for (_, job_receiver) in job_channels {
            let driver = driver.clone();
            thread::spawn(move || driver.run_jobs(job_receiver));
        }
        thread::spawn({
            let driver = driver.clone();
            move || driver.publish_paths(&path_receiver)
        });
        let receivers = OutputReceivers {
            costmap: costmap_receiver,
            incidents: incident_receiver,
            filters: filter_receiver,
        };
        (driver, receivers)
    }

    /// Gives the engine the current time, runs `call` on it, and then dispatches its outputs.
    /// Every input to the engine goes through this function.
    ///
    /// `call` must return quickly, because service responses wait for the engine's lock.
    pub fn with_engine<T>(&self, call: impl FnOnce(&mut Engine) -> T) -> T {
        let mut engine = lock(&self.engine);
        engine.set_time(Now {
            ros: self.clock.now(),
            steady: self.started_at.elapsed(),
        });
        let result = call(&mut engine);
        for output in engine.poll() {
            self.dispatch(output);
        }
        let new_timeout = engine.poll_timeout();
        self.poll_timeout.send_if_modified(|timeout| {
            let is_shorter = new_timeout < *timeout;
            *timeout = new_timeout;
            is_shorter
        });
        result
    }

    /// Sends an output to the part of the node that handles it.
    ///
    /// A failure to send is ignored. It only happens when the node is shutting down, or when the
    /// client of an action has cancelled its goal.
    fn dispatch(&self, output: Output) {
        match output {
            Output::Path(poses) => {
                let _ = self.path_sender.send(poses);
            }
            Output::Run(job) => {
                let _ = self.job_senders[job.worker() as usize].send(job);
            }
            Output::ActionResult(request_id, result) => {
                if let Some(sender) = lock(&self.result_senders).remove(&request_id) {
                    let _ = sender.send(result);
                }
            }
            Output::Log(level, text) => self.log.write(level, &text),
            Output::Diagnostics(statuses) => {
                self.diagnostics.publish(self.clock.stamp(), &statuses);
            }
            Output::CostmapUpdated(revision, _) => {
                self.applied_revision.send_replace(revision);
                let _ = self.costmap_sender.send(output);
            }
            Output::SubscribeToMask(_) | Output::FilterOutput(..) => {
                let _ = self.filter_sender.send(output);
            }
            Output::Map(_) => {
                let _ = self.costmap_sender.send(output);
            }
            Output::SaveIncident(incident) => {
                let request = None;
                let _ = self
                    .incident_sender
                    .send(IncidentToWrite { incident, request });
            }
        }
    }

    /// The body of a worker thread.
    fn run_jobs(&self, jobs: Receiver<Job>) {
        lower_priority();
        for job in jobs {
            let started_at = Instant::now();
            let result = job.run(&|| started_at.elapsed());
            self.with_engine(|engine| engine.handle_job_result(result));
        }
    }

    /// The body of the thread that publishes paths. It is a separate thread because a long path
    /// is slow to serialize, and the engine must not stay locked for that time.
    fn publish_paths(&self, paths: &Receiver<Vec<Pose>>) {
        while let Ok(first) = paths.recv() {
            let waiting = std::iter::once(first).chain(paths.try_iter());
            for poses in paths_worth_publishing(waiting) {
                self.path_publisher.publish(&self.path_message(&poses));
            }
        }
    }

    /// Polls the engine each time that its poll timeout expires. It never returns.
    pub async fn poll_periodically(&self) {
        let mut poll_timeout = self.poll_timeout.subscribe();
        loop {
            self.with_engine(|_| ());
            let timeout = *poll_timeout.borrow_and_update();
            let _ = tokio::time::timeout(timeout, poll_timeout.changed()).await;
        }
    }

    /// Waits until the costmap includes every change that has been acknowledged to a client.
    pub async fn wait_for_committed_updates(&self) {
        let committed = lock(&self.engine).committed_revision();
        let mut applied = self.applied_revision.subscribe();
        let _ = applied.wait_for(|&revision| revision >= committed).await;
    }

    pub fn params(&self) -> Arc<Params> {
        lock(&self.engine).params()
    }

    pub fn view(&self) -> View {
        lock(&self.engine).view()
    }

    /// The latest costmap, or `None` if there is none yet.
    pub fn costmap(&self) -> Option<Arc<Costmap>> {
        lock(&self.engine)
            .snapshot()
            .map(|snapshot| snapshot.costmap.clone())
    }

    /// A header with the global frame and the current time.
    pub fn header(&self) -> Header {
        Header {
            stamp: self.clock.stamp(),
            frame_id: self.global_frame.clone(),
        }
    }

    pub fn path_message(&self, poses: &[Pose]) -> Path {
        convert::path_message(self.header(), poses)
    }
}
