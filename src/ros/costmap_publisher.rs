//! Publishes the costmap and the map of `map_file`, from a low-priority thread.
//!
//! The costmap is published only while it has subscribers, and at most at `publish_frequency`. A
//! small change is published as a patch, and a large one as the full costmap. With
//! `always_send_full_costmap`, the full costmap is published at that frequency, changed or not.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use r2r::map_msgs::msg::OccupancyGridUpdate;
use r2r::nav_msgs::msg::OccupancyGrid;
use r2r::std_msgs::msg::Header;

use super::FatalError;
use super::convert::grid_message;
use super::driver::Driver;
use super::executor::Executor;
use super::process::lower_priority;
use super::publisher::Publisher;
use super::qos::latched;
use crate::costmap::Costmap;
use crate::engine::Output;
use crate::grid::Rect;

/// The full costmap is published this long after a patch, in case a subscriber missed the patch.
const FULL_REFRESH_DELAY: Duration = Duration::from_secs(10);
/// How often the thread wakes while a message is waiting to be published.
const BUSY_POLL_PERIOD: Duration = Duration::from_millis(50);
/// How often the thread wakes at other times. It then only has to notice new subscribers.
const IDLE_POLL_PERIOD: Duration = Duration::from_millis(500);

/// A pair of topics in one message format: one for the full costmap, and one for patches.
pub trait CostmapTopics: Send {
    fn full_subscriber_count(&self) -> usize;
    fn patch_subscriber_count(&self) -> usize;
    fn publish_full(&self, header: Header, costmap: &Costmap);
    fn publish_patch(&self, header: Header, costmap: &Costmap, area: Rect);
}

/// Starts the thread. It publishes the costmap on each of `costmap_topics`.
pub fn start(
    executor: &mut Executor,
    driver: &Arc<Driver>,
    costmap_topics: Vec<Box<dyn CostmapTopics>>,
    outputs: Receiver<Output>,
) -> Result<(), FatalError> {
    let publishers = Publishers {
        driver: driver.clone(),
        map: executor.advertise(&driver.params().node().map_topic, latched(1))?,
        costmaps: costmap_topics
            .into_iter()
            .map(CostmapPublisher::new)
            .collect(),
    };
    std::thread::spawn(move || publishers.run(&outputs));
    Ok(())
}

/// Everything that the thread publishes on.
struct Publishers {
    driver: Arc<Driver>,
    map: Publisher<OccupancyGrid>,
    costmaps: Vec<CostmapPublisher>,
}

impl Publishers {
    fn run(mut self, outputs: &Receiver<Output>) {
        lower_priority();
        loop {
            let always_sends = self.driver.params().node().always_send_full_costmap;
            let has_message_waiting = |costmap: &CostmapPublisher| {
                costmap.initialized_subscribers > 0
                    && (always_sends || costmap.dirty_area.is_some())
            };
            let timeout = if self.costmaps.iter().any(has_message_waiting) {
                BUSY_POLL_PERIOD
            } else {
                IDLE_POLL_PERIOD
            };
            if let Ok(output) = outputs.recv_timeout(timeout) {
                self.handle_output(output);
            }
            for output in outputs.try_iter() {
                self.handle_output(output);
            }
            for costmap in &mut self.costmaps {
                costmap.publish_if_due(&self.driver);
            }
        }
    }

    fn handle_output(&mut self, output: Output) {
        match output {
            Output::Map(map) => {
                let header = self.driver.header();
                let message = grid_message(header, map.geometry(), map.data().to_vec());
                self.map.publish(&message);
            }
            Output::CostmapUpdated(_, Some(area)) => {
                for costmap in &mut self.costmaps {
                    costmap.mark_dirty(area);
                }
            }
            _ => {}
        }
    }
}

/// Decides when to publish on one pair of topics, and whether a patch is enough.
struct CostmapPublisher {
    topics: Box<dyn CostmapTopics>,
    /// The bounding box of the changes that have not been published yet.
    dirty_area: Option<Rect>,
    /// How many of the current subscribers have been sent the full costmap.
    initialized_subscribers: usize,
    last_published_at: Option<Instant>,
    /// When the first patch after the last full costmap was published.
    first_patch_at: Option<Instant>,
}

impl CostmapPublisher {
    fn new(topics: Box<dyn CostmapTopics>) -> Self {
        Self {
            topics,
            dirty_area: None,
            initialized_subscribers: 0,
            last_published_at: None,
            first_patch_at: None,
        }
    }

    fn mark_dirty(&mut self, area: Rect) {
        self.dirty_area = Some(self.dirty_area.map_or(area, |dirty| dirty.union(area)));
    }

    /// Whether `publish_frequency` allows a message now. A frequency of 0 never does.
    fn is_due(&self, frequency_hz: f64) -> bool {
        let is_too_soon = self
            .last_published_at
            .is_some_and(|time| time.elapsed().as_secs_f64() * frequency_hz < 1.0);
        frequency_hz > 0.0 && !is_too_soon
    }

    fn publish_if_due(&mut self, driver: &Driver) {
        let subscribers = self.topics.full_subscriber_count();
        let params = driver.params();
        let frequency_hz = params.node().publish_frequency;
        self.initialized_subscribers = self.initialized_subscribers.min(subscribers);
        if subscribers == 0 || !self.is_due(frequency_hz) {
            return;
        }
        let Some(costmap) = driver.costmap() else {
            return;
        };

        let has_new_subscriber = subscribers > self.initialized_subscribers;
        let is_refresh_due = self
            .first_patch_at
            .is_some_and(|time| time.elapsed() > FULL_REFRESH_DELAY);
        let needs_full =
            has_new_subscriber || is_refresh_due || params.node().always_send_full_costmap;
        match self.dirty_area.take() {
            None if !needs_full => return,
            Some(area) if !needs_full && self.can_patch(&costmap, area, subscribers) => {
                self.topics.publish_patch(driver.header(), &costmap, area);
                self.first_patch_at.get_or_insert_with(Instant::now);
            }
            _ => {
                self.topics.publish_full(driver.header(), &costmap);
                self.initialized_subscribers = subscribers;
                self.first_patch_at = None;
            }
        }
        self.last_published_at = Some(Instant::now());
    }

    /// Whether `area` is less than half of the costmap, and all `subscribers` receive patches.
    fn can_patch(&self, costmap: &Costmap, area: Rect, subscribers: usize) -> bool {
        let bounds = costmap.geometry().bounds();
        let is_small = 2 * area.len() < bounds.len();
        // The costmap may have been resized since the change was reported.
        let is_inside = area.union(bounds) == bounds;
        is_small && is_inside && self.topics.patch_subscriber_count() >= subscribers
    }
}

/// The costmap as an `OccupancyGrid` for RViz, on Nav2's scale from 0 to 100.
pub struct OccupancyGridTopics {
    full: Publisher<OccupancyGrid>,
    patches: Publisher<OccupancyGridUpdate>,
}

impl OccupancyGridTopics {
    pub fn new(executor: &mut Executor) -> Result<Self, FatalError> {
        Ok(Self {
            full: executor.advertise("global_costmap/costmap", latched(1))?,
            patches: executor.advertise("global_costmap/costmap_updates", latched(1))?,
        })
    }
}

impl CostmapTopics for OccupancyGridTopics {
    fn full_subscriber_count(&self) -> usize {
        self.full.subscriber_count()
    }

    fn patch_subscriber_count(&self) -> usize {
        self.patches.subscriber_count()
    }

    fn publish_full(&self, header: Header, costmap: &Costmap) {
        let geometry = costmap.geometry();
        let data = costmap.occupancy(geometry.bounds());
        self.full.publish(&grid_message(header, geometry, data));
    }

    fn publish_patch(&self, header: Header, costmap: &Costmap, area: Rect) {
        self.patches.publish(&OccupancyGridUpdate {
            header,
            x: area.x0 as i32,
            y: area.y0 as i32,
            width: area.width() as u32,
            height: area.height() as u32,
            data: costmap.occupancy(area),
        });
    }
}
