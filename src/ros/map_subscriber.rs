//! Subscribes to a map topic in such a way that each map is received only once.
//!
//! Two subscriptions are needed. Only a latched one receives a map that was published before this
//! node started, and only a volatile one connects to a volatile publisher. But DDS delivers each
//! later map of a latched publisher to both of them.
//!
//! So the latched subscription is dropped while the topic has a single publisher whose maps arrive
//! on the volatile subscription. When the publishers change, it is created again, and it then
//! receives the maps that a new publisher has latched.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use r2r::nav_msgs::msg::OccupancyGrid;

use super::driver::Driver;
use super::executor::{Executor, Subscription};
use super::qos::{latched, reliable};
use super::ros_args::resolve_topic;
use super::{FatalError, convert, lock};
use crate::OccupancyMap;

/// How often the ROS graph is checked for a change of publishers.
const GRAPH_CHECK_PERIOD: Duration = Duration::from_millis(200);

/// The queue depth of the latched subscription when it is created again. It is enough for the
/// latched maps of two publishers.
const RESUBSCRIBE_DEPTH: usize = 16;

/// Subscribes to `topic`, and gives its maps to the static layer with the index `layer`.
pub fn subscribe(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    layer: usize,
    topic: &str,
) -> Result<(), FatalError> {
    let receiver = MapReceiver {
        driver: driver.clone(),
        layer,
        topic: topic.into(),
        recent: Arc::default(),
    };
    let latched_subscription = receiver.subscribe_latched(executor, 1)?;
    receiver.subscribe_volatile(executor)?;

    let node_namespace = executor.node().namespace()?;
    let mut monitor = PublisherMonitor {
        receiver,
        latched_subscription: Some(latched_subscription),
        resolved_topic: resolve_topic(topic, &node_namespace),
        node_name: executor.node().name()?,
        node_namespace,
        publishers: Vec::new(),
        checked_at: Instant::now(),
    };
    executor.add_spin_hook(move |executor| monitor.after_spin(executor));
    Ok(())
}

/// Says which of the two subscriptions a map arrived on.
#[derive(Clone, Copy)]
enum Durability {
    Latched,
    Volatile,
}

#[derive(Clone)]
struct StampedMap {
    stamp: Duration,
    map: Arc<OccupancyMap>,
}

impl StampedMap {
    /// Whether this map is older than `other`, or the same. A stamp of 0 is not set, so it does
    /// not count as older.
    fn is_superseded_by(&self, other: &Self) -> bool {
        let is_older = !self.stamp.is_zero() && self.stamp < other.stamp;
        is_older || (self.stamp == other.stamp && self.map == other.map)
    }
}

#[derive(Default)]
struct RecentMaps {
    /// The last map from the volatile subscription since the publishers changed.
    last_volatile: Option<StampedMap>,
    /// The last map that arrived before the latched subscription was created again. Its publisher
    /// then delivers this map and its older ones a second time, and they must not replace the map
    /// of the new publisher.
    before_resubscribing: Option<StampedMap>,
}

/// Receives the maps of both subscriptions, and gives them to the engine.
#[derive(Clone)]
struct MapReceiver {
    driver: Arc<Driver>,
    layer: usize,
    topic: String,
    recent: Arc<Mutex<RecentMaps>>,
}

impl MapReceiver {
    fn subscribe_latched(
        &self,
        executor: &mut Executor,
        depth: usize,
    ) -> Result<Subscription, FatalError> {
        let receiver = self.clone();
        executor.create_subscription(&self.topic, latched(depth), move |grid| {
            receiver.handle_map(grid, Durability::Latched);
        })
    }

    fn subscribe_volatile(&self, executor: &mut Executor) -> Result<(), FatalError> {
        let receiver = self.clone();
        executor.subscribe(&self.topic, reliable(1), move |grid| {
            receiver.handle_map(grid, Durability::Volatile);
        })
    }

    fn handle_map(&self, grid: OccupancyGrid, durability: Durability) {
        let map = match convert::occupancy_map(&grid.info, grid.data) {
            Ok(map) => Arc::new(map),
            Err(cause) => {
                self.driver
                    .with_engine(|engine| engine.reject_message(&self.topic, cause));
                return;
            }
        };
        let received = StampedMap {
            stamp: convert::time(&grid.header.stamp),
            map,
        };
        let mut recent = lock(&self.recent);
        match durability {
            Durability::Volatile => recent.last_volatile = Some(received.clone()),
            Durability::Latched => {
                if let Some(previous) = &recent.before_resubscribing
                    && received.is_superseded_by(previous)
                {
                    return;
                }
            }
        }
        let frame = &grid.header.frame_id;
        self.driver
            .with_engine(|engine| engine.handle_map(self.layer, frame, received.map));
    }
}

/// The globally unique id (GID) that DDS gives to a publisher.
type PublisherId = Vec<u8>;

/// Watches the publishers of the topic, and drops or creates the latched subscription.
struct PublisherMonitor {
    receiver: MapReceiver,
    /// `None` while the volatile subscription is enough.
    latched_subscription: Option<Subscription>,
    resolved_topic: String,
    node_name: String,
    node_namespace: String,
    /// The publishers that the last check found.
    publishers: Vec<PublisherId>,
    checked_at: Instant,
}

impl PublisherMonitor {
    fn after_spin(&mut self, executor: &mut Executor) {
        if let Some(subscription) = &mut self.latched_subscription {
            subscription.dispatch();
        }
        if self.checked_at.elapsed() >= GRAPH_CHECK_PERIOD {
            self.checked_at = Instant::now();
            self.check_publishers(executor);
        }
    }

    fn check_publishers(&mut self, executor: &mut Executor) {
        let publishers = self.find_publishers(executor.node());
        let mut recent = lock(&self.receiver.recent);
        if publishers != self.publishers {
            let has_old_publisher = self.publishers.iter().any(|id| publishers.contains(id));
            if !has_old_publisher {
                recent.before_resubscribing = None;
            }
            recent.last_volatile = None;
            self.publishers = publishers;
        }

        let is_volatile_enough = self.publishers.len() == 1 && recent.last_volatile.is_some();
        if is_volatile_enough {
            self.latched_subscription = None;
            // A plain reference can borrow two fields at once, which the lock's guard cannot.
            let recent = &mut *recent;
            recent
                .before_resubscribing
                .clone_from(&recent.last_volatile);
        } else if self.latched_subscription.is_none() {
            let subscription = self.receiver.subscribe_latched(executor, RESUBSCRIBE_DEPTH);
            self.latched_subscription = subscription.ok();
        }
    }

    /// Lists the publishers that can send a map. This node always advertises the topic too, but it
    /// publishes only if it has a `map_file`.
    fn find_publishers(&self, node: &r2r::Node) -> Vec<PublisherId> {
        let has_map_file = !self.receiver.driver.params().node().map_file.is_empty();
        let endpoints = node
            .get_publishers_info_by_topic(&self.resolved_topic, false)
            .unwrap_or_default();
        let mut publishers = Vec::new();
        for endpoint in endpoints {
            let is_this_node = endpoint.node_name == self.node_name
                && endpoint.node_namespace == self.node_namespace;
            if has_map_file || !is_this_node {
                publishers.push(endpoint.endpoint_gid.to_vec());
            }
        }
        publishers
    }
}
