//! Builds landmark tables in the background, once the map has been still for a moment.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::costmap::{Costmap, Floor, LiveCostmap};
use crate::formats::Level;
use crate::ros::diagnostics::Report;
use crate::ros::lock;
use crate::ros::node::Node;
use crate::search::{Graph, Landmarks, Limits, Metric};

const STILL_FOR: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct TableBuilder {
    /// All that the tables depend on. Scans change none of it.
    wanted: Option<(Floor, Metric, usize)>,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Waiting(Instant),
    Building(JoinHandle<Option<Landmarks>>, Arc<AtomicBool>),
}

impl TableBuilder {
    pub fn keep_up(&mut self, node: &Node, live: &LiveCostmap, costmap: &Costmap) {
        let params = node.params();
        let (metric, count) = (Metric::new(&params), Landmarks::count(costmap, &params));
        let report = |status, message: &str| {
            node.diagnostics.record("landmarks", Report::new(Level::Info, status, message))
        };
        let wanted = Some((costmap.floor(), metric, count));
        let outdated = std::mem::replace(&mut self.wanted, wanted) != wanted;

        self.state = match std::mem::take(&mut self.state) {
            state if outdated => {
                if let State::Building(_, abandon) = state {
                    abandon.store(true, Ordering::Relaxed);
                }
                drop(lock(&node.landmarks).take());
                if count == 0 {
                    report("off", "landmarks or landmark_memory_mb allows none on this map");
                    State::Idle
                } else {
                    report("building", "plans are optimal meanwhile, but slower");
                    State::Waiting(Instant::now())
                }
            }
            State::Waiting(since) if since.elapsed() >= STILL_FOR => {
                let (world, abandon) = (live.static_world(), Arc::new(AtomicBool::new(false)));
                let cancel = abandon.clone();
                let build = move || {
                    let limits = Limits { deadline: None, cancel: Some(&cancel) };
                    Landmarks::build(&Graph::new(&world.floor_costs(), metric), count, limits)
                };
                State::Building(std::thread::spawn(build), abandon)
            }
            State::Building(thread, _) if thread.is_finished() => {
                *lock(&node.landmarks) = thread.join().ok().flatten().map(Arc::new);
                report("ready", &format!("{count} landmarks"));
                State::Idle
            }
            state => state,
        };
    }
}
