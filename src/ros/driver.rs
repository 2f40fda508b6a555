//! Drives the engine: tells it the time, runs its jobs on threads, and carries out its outputs.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::spawn;
use std::time::{Duration, Instant};

use r2r::nav_msgs::msg::Path;
use r2r::std_msgs::msg::Header;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{oneshot, watch};

use super::convert;
use super::executor::{Clock, Outlet, lock};
use super::log::Log;
use super::process::give_way;
use crate::config::Settings;
use crate::engine::{
    ActionResult, Engine, Job, Now, Output, RequestId, Revision, Worker, frame_name,
};
use crate::{Params, Pose};

pub struct Hub {
    engine: Mutex<Engine>,
    began: Instant,
    pub clock: Clock,
    global_frame: String,
    log: Log,
    pub plan: Outlet<Path>,
    paths: Sender<Vec<Pose>>,
    lanes: [Sender<Job>; 4],
    /// To the thread that publishes maps, costmaps and markers.
    grids: Sender<Output>,
    /// To the task that serves the filters.
    filters: UnboundedSender<Output>,
    pub answers: Mutex<BTreeMap<RequestId, oneshot::Sender<ActionResult>>>,
    applied: watch::Sender<Revision>,
    patience: watch::Sender<Duration>,
}

impl Hub {
    pub fn start(
        settings: Settings,
        clock: Clock,
        log: Log,
        plan: Outlet<Path>,
    ) -> (Arc<Self>, Receiver<Output>, UnboundedReceiver<Output>) {
        let ((paths, to_publish), (grids, to_feed)) = (channel(), channel());
        let (filters, to_filter) = unbounded_channel();
        let queues = Worker::ALL.map(|_| channel());
        let hub = Arc::new(Self {
            global_frame: frame_name(&settings.params.frames().global_frame).into(),
            engine: Mutex::new(Engine::new(settings)),
            began: Instant::now(),
            lanes: queues.each_ref().map(|(sender, _)| sender.clone()),
            answers: Mutex::default(),
            applied: watch::Sender::default(),
            patience: watch::Sender::default(),
            clock,
            log,
            plan,
            paths,
            grids,
            filters,
        });
        for (_, jobs) in queues {
            let hub = hub.clone();
            spawn(move || hub.work(jobs));
        }
        // A long path takes a while to pack, and the engine must not wait for that.
        let sender = hub.clone();
        spawn(move || {
            to_publish
                .into_iter()
                .for_each(|poses| sender.plan.send(&sender.path(&poses)))
        });
        (hub, to_feed, to_filter)
    }

    /// Every call into the engine goes through here. `call` must be quick, since replies wait for it.
    pub fn with<T>(&self, call: impl FnOnce(&mut Engine) -> T) -> T {
        let mut engine = lock(&self.engine);
        engine.set_time(Now {
            ros: self.clock.now(),
            steady: self.began.elapsed(),
        });
        let outcome = call(&mut engine);
        engine
            .poll()
            .into_iter()
            .for_each(|output| self.carry_out(output));
        let patience = engine.poll_timeout();
        self.patience
            .send_if_modified(|old| std::mem::replace(old, patience) > patience);
        outcome
    }

    /// A receiver is gone only when the node is shutting down, or its client has cancelled.
    fn carry_out(&self, output: Output) {
        match output {
            Output::Path(poses) => drop(self.paths.send(poses)),
            Output::Run(job) => drop(self.lanes[job.worker() as usize].send(job)),
            Output::ActionResult(request_id, answer) => drop(
                lock(&self.answers)
                    .remove(&request_id)
                    .map(|to| to.send(answer)),
            ),
            Output::Log(level, text) => self.log.say(level, &text),
            Output::Diagnostics(reports) => self.log.publish(self.clock.stamp(), &reports),
            Output::CostmapUpdated(revision, _) => {
                self.applied.send_replace(revision);
                drop(self.grids.send(output));
            }
            Output::SubscribeToMask(_) | Output::FilterOutput(..) => {
                drop(self.filters.send(output))
            }
            Output::Map(_) | Output::Markers(_) => drop(self.grids.send(output)),
        }
    }

    fn work(&self, jobs: Receiver<Job>) {
        give_way();
        for job in jobs {
            let began = Instant::now();
            let done = job.run(&|| began.elapsed());
            self.with(|engine| engine.handle_job_result(done));
        }
    }

    /// Polls the engine whenever it has waited as long as it may.
    pub async fn keep_time(&self) {
        let mut patience = self.patience.subscribe();
        loop {
            self.with(|_| ());
            let longest = *patience.borrow_and_update();
            let _ = tokio::time::timeout(longest, patience.changed()).await;
        }
    }

    /// Waits until the costmap shows all that has been acknowledged.
    pub async fn settled(&self) {
        let promised = lock(&self.engine).committed_revision();
        let _ = self
            .applied
            .subscribe()
            .wait_for(|&applied| applied >= promised)
            .await;
    }

    pub fn params(&self) -> Arc<Params> {
        lock(&self.engine).params()
    }

    pub fn costmap(&self) -> Option<Arc<crate::Costmap>> {
        lock(&self.engine)
            .snapshot()
            .map(|snapshot| snapshot.costmap.clone())
    }

    /// For a message in the global frame, stamped now.
    pub fn header(&self) -> Header {
        Header {
            stamp: self.clock.stamp(),
            frame_id: self.global_frame.clone(),
        }
    }

    pub fn path(&self, poses: &[Pose]) -> Path {
        convert::path_message(self.header(), poses)
    }
}
