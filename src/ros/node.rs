//! `planner_node`: its shared state, and the parts that it is made of.

use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use futures::future::OptionFuture;
use r2r::nav_msgs::msg::Path;
use tokio::sync::watch;

use super::diagnostics::{Diagnostics, Report};
use super::frames::Frames;
use super::log::Log;
use super::mapping::{self, Mailbox};
use super::process::{self, Process};
use super::wiring::{Clock, Outlet, reliable};
use super::{Fatal, convert, goal, lock, parameters, scans, watchdog};
use crate::formats::Level;
use crate::search::Landmarks;
use crate::{Costmap, Params, Planner, Pose};

/// Runs the planner until SIGINT or SIGTERM.
pub fn planner_node() -> ExitCode {
    process::run("astar_planner", run)
}

async fn run(process: Process) -> Result<(), Fatal> {
    let Process { mut wiring, log, clock, frames, params, refusals, mut shutdown } = process;
    let managed = params.managed;
    let node = Arc::new(Node {
        diagnostics: Diagnostics::new(&mut wiring, log.clone())?,
        plan: wiring.advertise("plan", reliable(10))?,
        params: watch::Sender::new(Arc::new(params)),
        costmap: watch::Sender::new(None),
        landmarks: Mutex::new(None),
        mailbox: Mailbox::default(),
        log,
        clock,
        frames,
    });
    if !refusals.is_empty() {
        node.diagnostics.record("parameters", Report::new(Level::Error, "refused", refusals.join("; ")));
    }

    let parameters = parameters::serve(&mut wiring, &node)?;
    #[cfg(nav2)]
    let (lifecycle, more_feeds) = super::nav2::serve(&mut wiring, &node, parameters)?;
    #[cfg(not(nav2))]
    let more_feeds = {
        drop(parameters);
        (!managed).then(Vec::new).ok_or("managed needs a build with nav2_msgs and bond installed")?
    };
    mapping::start(&mut wiring, &node, more_feeds)?;
    scans::listen(&mut wiring, &node)?;
    let mut goals = (!managed).then(|| goal::Goals::listen(&mut wiring, &node)).transpose()?;

    let _spinning = wiring.spin();
    tokio::select! {
        () = shutdown.requested() => {}
        () = node.diagnostics.publish(&node.clock) => {}
        () = watchdog::watch(&node) => {}
        Some(()) = OptionFuture::from(goals.as_mut().map(goal::Goals::pursue)) => {}
    }
    goals.inspect(goal::Goals::shut_down);
    #[cfg(nav2)]
    lifecycle.shut_down();
    Ok(())
}

/// What the node's parts share.
pub struct Node {
    pub log: Arc<Log>,
    pub clock: Clock,
    pub frames: Arc<Frames>,
    pub diagnostics: Diagnostics,
    pub params: watch::Sender<Arc<Params>>,
    /// The newest snapshot.
    pub costmap: watch::Sender<Option<Arc<Costmap>>>,
    pub landmarks: Mutex<Option<Arc<Landmarks>>>,
    /// To the thread that keeps the costmap.
    pub mailbox: Mailbox,
    /// Volatile, so that a restarted controller never drives an old path.
    pub plan: Outlet<Path>,
}

impl Node {
    pub fn params(&self) -> Arc<Params> {
        self.params.borrow().clone()
    }

    pub fn costmap(&self) -> Option<Arc<Costmap>> {
        self.costmap.borrow().clone()
    }

    pub fn path_message(&self, poses: &[Pose]) -> Path {
        convert::path_message(self.frames.header(), poses)
    }

    pub fn waiting_for_map(&self) -> String {
        format!("waiting for a map on the topic {:?}, or for map_file", self.params().map_topic)
    }
}

/// A planner that runs jobs off the main thread, one at a time and in order.
#[derive(Clone, Default)]
pub struct Worker(Arc<tokio::sync::Mutex<Planner>>);

impl Worker {
    /// Runs `job` on the costmap that is newest when its turn comes, if there is one.
    pub async fn run<T: Send + 'static>(
        &self,
        node: &Node,
        job: impl FnOnce(&mut Planner, &Costmap, &Params) -> T + Send + 'static,
    ) -> Option<T> {
        let mut planner = self.0.clone().lock_owned().await;
        node.mailbox.settled().await;
        let (costmap, params) = (node.costmap()?, node.params());
        planner.use_landmarks(lock(&node.landmarks).clone());
        let work = move || {
            let outcome = job(&mut planner, &costmap, &params);
            planner.use_landmarks(None);
            outcome
        };
        tokio::task::spawn_blocking(work).await.ok()
    }
}
