//! Publishes the costmap while someone listens, whole or as patches, at a bounded rate.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use r2r::map_msgs::msg::OccupancyGridUpdate;
use r2r::nav_msgs::msg::OccupancyGrid;
use r2r::std_msgs::msg::Header;

use super::convert::grid_message;
use super::driver::Hub;
use super::executor::{Fatal, Outlet, Wiring, latched};
use super::markers::markers;
use crate::costmap::Costmap;
use crate::engine::Output;
use crate::grid::Rect;

/// After patches the whole costmap follows within this time, for whoever missed one.
const REFRESH: Duration = Duration::from_secs(10);

/// A topic for the whole costmap, and one for patches.
pub trait CostmapTopics: Send {
    fn listeners(&self) -> usize;
    fn patch_listeners(&self) -> usize;
    fn send_whole(&self, header: Header, costmap: &Costmap);
    fn send_patch(&self, header: Header, costmap: &Costmap, area: Rect);
}

/// Starts the thread that publishes the costmap on `topics`, the map of `map_file`, and markers.
pub fn start(
    wiring: &mut Wiring,
    hub: &Arc<Hub>,
    topics: Vec<Box<dyn CostmapTopics>>,
    news: Receiver<Output>,
) -> Result<(), Fatal> {
    let (hub, maps) = (
        hub.clone(),
        wiring.advertise(&hub.params().node().map_topic, latched(1))?,
    );
    let drawings = [
        wiring.advertise("blocker", latched(1))?,
        wiring.advertise("zones", latched(1))?,
    ];
    let feed = |topics| Feed {
        topics,
        unsent: None,
        served: 0,
        last_sent: None,
        patched_since: None,
    };
    let mut feeds: Vec<Feed> = topics.into_iter().map(feed).collect();
    std::thread::spawn(move || {
        super::process::give_way();
        loop {
            // With nothing to send, waking is only to notice new listeners.
            let is_behind = feeds
                .iter()
                .any(|feed| feed.served > 0 && feed.unsent.is_some());
            let first = news.recv_timeout(Duration::from_millis(if is_behind { 50 } else { 500 }));
            for output in first.into_iter().chain(news.try_iter()) {
                match output {
                    Output::Map(map) => maps.send(&grid_message(
                        hub.header(),
                        map.geometry(),
                        map.data().to_vec(),
                    )),
                    Output::CostmapUpdated(_, Some(area)) => {
                        feeds.iter_mut().for_each(|feed| feed.note_change(area))
                    }
                    Output::Markers(new) => drawings[usize::from(new.is_of_zones)]
                        .send(&markers(hub.header(), &new.markers)),
                    _ => {}
                }
            }
            feeds.iter_mut().for_each(|feed| feed.publish_if_due(&hub));
        }
    });
    Ok(())
}

struct Feed {
    topics: Box<dyn CostmapTopics>,
    unsent: Option<Rect>,
    served: usize,
    last_sent: Option<Instant>,
    patched_since: Option<Instant>,
}

impl Feed {
    fn note_change(&mut self, area: Rect) {
        self.unsent = Some(self.unsent.map_or(area, |unsent| unsent.union(area)));
    }

    fn publish_if_due(&mut self, hub: &Hub) {
        let (listeners, rate) = (
            self.topics.listeners(),
            hub.params().node().publish_frequency,
        );
        self.served = self.served.min(listeners);
        let too_soon = self
            .last_sent
            .is_some_and(|at| at.elapsed().as_secs_f64() * rate < 1.0);
        let Some(costmap) = &(listeners > 0 && rate > 0.0 && !too_soon)
            .then(|| hub.costmap())
            .flatten()
        else {
            return;
        };
        let needs_whole =
            listeners > self.served || self.patched_since.is_some_and(|at| at.elapsed() > REFRESH);
        // The costmap may be newer than the news, and of another size.
        let bounds = costmap.geometry().bounds();
        let is_small = |area: Rect| 2 * area.len() < bounds.len() && area.union(bounds) == bounds;
        match self.unsent.take() {
            None if !needs_whole => return,
            Some(area)
                if !needs_whole && is_small(area) && self.topics.patch_listeners() >= listeners =>
            {
                self.topics.send_patch(hub.header(), costmap, area);
                self.patched_since.get_or_insert_with(Instant::now);
            }
            _ => {
                self.topics.send_whole(hub.header(), costmap);
                (self.served, self.patched_since) = (listeners, None);
            }
        }
        self.last_sent = Some(Instant::now());
    }
}

/// The costmap for RViz, on Nav2's scale from 0 to 100.
pub struct GridTopics {
    whole: Outlet<OccupancyGrid>,
    patches: Outlet<OccupancyGridUpdate>,
}

impl GridTopics {
    pub fn new(wiring: &mut Wiring) -> Result<Self, Fatal> {
        Ok(Self {
            whole: wiring.advertise("global_costmap/costmap", latched(1))?,
            patches: wiring.advertise("global_costmap/costmap_updates", latched(1))?,
        })
    }
}

impl CostmapTopics for GridTopics {
    fn listeners(&self) -> usize {
        self.whole.listeners()
    }

    fn patch_listeners(&self) -> usize {
        self.patches.listeners()
    }

    fn send_whole(&self, header: Header, costmap: &Costmap) {
        let geometry = costmap.geometry();
        self.whole.send(&grid_message(
            header,
            geometry,
            costmap.occupancy(geometry.bounds()),
        ));
    }

    fn send_patch(&self, header: Header, costmap: &Costmap, area: Rect) {
        let (x, y, width, height) = (
            area.x0 as i32,
            area.y0 as i32,
            area.width() as u32,
            area.height() as u32,
        );
        self.patches.send(&OccupancyGridUpdate {
            header,
            x,
            y,
            width,
            height,
            data: costmap.occupancy(area),
        });
    }
}
