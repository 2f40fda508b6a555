//! Publishes the costmap while someone listens, whole or as patches, at a bounded rate.

use std::time::{Duration, Instant};

use r2r::map_msgs::msg::OccupancyGridUpdate;
use r2r::nav_msgs::msg::OccupancyGrid;
use r2r::std_msgs::msg::Header;

use crate::costmap::{Costmap, FREE, INSCRIBED, LETHAL, UNKNOWN};
use crate::grid::Rect;
use crate::ros::node::Node;
use crate::ros::wiring::{Outlet, Wiring, latched};
use crate::ros::{Fatal, convert};

/// After patches the whole costmap follows within this time, for whoever missed one.
const REFRESH: Duration = Duration::from_secs(10);

/// A topic for the whole costmap, and one for patches.
pub trait CostmapTopics: Send {
    fn listeners(&self) -> usize;
    fn patch_listeners(&self) -> usize;
    fn send_whole(&self, header: Header, costmap: &Costmap);
    fn send_patch(&self, header: Header, costmap: &Costmap, area: Rect);
}

pub(super) struct Feed {
    topics: Box<dyn CostmapTopics>,
    unsent: Option<Rect>,
    served: usize,
    last_sent: Option<Instant>,
    patched_since: Option<Instant>,
}

impl Feed {
    pub fn new(topics: Box<dyn CostmapTopics>) -> Self {
        Self { topics, unsent: None, served: 0, last_sent: None, patched_since: None }
    }

    pub fn note_change(&mut self, area: Rect) {
        self.unsent = Some(self.unsent.map_or(area, |unsent| unsent.union(area)));
    }

    pub fn is_behind(&self) -> bool {
        self.served > 0 && self.unsent.is_some()
    }

    pub fn publish_if_due(&mut self, node: &Node, costmap: &Costmap) {
        let (listeners, rate) = (self.topics.listeners(), node.params().publish_frequency);
        self.served = self.served.min(listeners);
        let too_soon = self.last_sent.is_some_and(|at| at.elapsed().as_secs_f64() * rate < 1.0);
        if listeners == 0 || rate == 0.0 || too_soon {
            return;
        }
        let needs_whole =
            listeners > self.served || self.patched_since.is_some_and(|at| at.elapsed() > REFRESH);
        let is_small = |area: Rect| 2 * area.len() < costmap.geometry().bounds().len();
        match self.unsent.take() {
            None if !needs_whole => return,
            Some(area) if !needs_whole && is_small(area) && self.topics.patch_listeners() >= listeners => {
                self.topics.send_patch(node.frames.header(), costmap, area);
                self.patched_since.get_or_insert_with(Instant::now);
            }
            _ => {
                self.topics.send_whole(node.frames.header(), costmap);
                (self.served, self.patched_since) = (listeners, None);
            }
        }
        self.last_sent = Some(Instant::now());
    }
}

/// The costmap for RViz, on Nav2's scale from 0 to 100.
pub(super) struct GridTopics {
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
        self.whole.send(&convert::grid_message(header, geometry, occupancy(costmap, geometry.bounds())));
    }

    fn send_patch(&self, header: Header, costmap: &Costmap, area: Rect) {
        let (x, y, width, height) =
            (area.x0 as i32, area.y0 as i32, area.width() as u32, area.height() as u32);
        self.patches.send(&OccupancyGridUpdate {
            header,
            x,
            y,
            width,
            height,
            data: occupancy(costmap, area),
        });
    }
}

fn occupancy(costmap: &Costmap, area: Rect) -> Vec<i8> {
    let scale: [i8; 256] = std::array::from_fn(|cost| match cost as u8 {
        FREE => 0,
        INSCRIBED => 99,
        LETHAL => 100,
        UNKNOWN => -1,
        _ => (1 + 97 * (cost - 1) / 251) as i8,
    });
    let mut data = Vec::with_capacity(area.len());
    costmap.rows_in(area).for_each(|row| data.extend(row.iter().map(|&cost| scale[usize::from(cost)])));
    data
}
