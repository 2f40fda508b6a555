//! Hears each map once.
//!
//! A latched map that was sent earlier needs one subscription and a volatile publisher another, and DDS
//! delivers what a latched publisher sends later to both. So the latched subscription rests while the
//! other hears the only publisher. It wakes for a new one, whose history it then gets.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use r2r::nav_msgs::msg::OccupancyGrid;

use super::driver::Hub;
use super::executor::{Fatal, Pump, Wiring, latched, lock, reliable};
use super::{convert, process};
use crate::OccupancyMap;

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Room for the histories of two publishers.
const WAKING_DEPTH: usize = 16;

type Stamped = (Duration, Arc<OccupancyMap>);

#[derive(Default)]
struct Heard {
    /// The last map from the volatile subscription since the publishers changed.
    live: Option<Stamped>,
    /// The last map before the latched subscription woke. Its publisher hands that and its older ones
    /// over again, and they must not replace the new publisher's.
    old: Option<Stamped>,
}

#[derive(Clone)]
struct Listener {
    hub: Arc<Hub>,
    layer: usize,
    topic: String,
    heard: Arc<Mutex<Heard>>,
}

pub fn listen(wiring: &mut Wiring, hub: &Arc<Hub>, layer: usize, topic: &str) -> Result<(), Fatal> {
    let listener = Listener {
        hub: hub.clone(),
        layer,
        topic: topic.into(),
        heard: Arc::default(),
    };
    let (mut history, volatile) = (Some(listener.ask_for_history(wiring, 1)?), listener.clone());
    wiring.subscribe(topic, reliable(1), move |grid| volatile.take(grid, false))?;

    let node = wiring.node();
    let (own, full_name) = (
        (node.name()?, node.namespace()?),
        process::remapped(topic, &node.namespace()?),
    );
    let (mut known, mut looked) = (Vec::new(), Instant::now());
    wiring.after_each_round(move |wiring| {
        history.iter_mut().for_each(|pump| pump());
        if looked.elapsed() < LOOK_EVERY {
            return;
        }
        looked = Instant::now();
        // This node publishes on the topic too, but only with a `map_file`.
        let has_file = !listener.hub.params().node().map_file.is_empty();
        let all = wiring
            .node()
            .get_publishers_info_by_topic(&full_name, false)
            .unwrap_or_default()
            .into_iter();
        let publishers = all
            .filter(|info| has_file || (&info.node_name, &info.node_namespace) != (&own.0, &own.1));
        let publishers: Vec<_> = publishers.map(|info| info.endpoint_gid).collect();
        let mut heard = lock(&listener.heard);
        if publishers != known {
            heard
                .old
                .take_if(|_| !known.iter().any(|id| publishers.contains(id)));
            (known, heard.live) = (publishers, None);
        }
        if known.len() == 1 && heard.live.is_some() {
            (history, heard.old) = (None, heard.live.clone());
        } else if history.is_none() {
            history = listener.ask_for_history(wiring, WAKING_DEPTH).ok();
        }
    });
    Ok(())
}

impl Listener {
    fn ask_for_history(&self, wiring: &mut Wiring, depth: usize) -> Result<Pump, Fatal> {
        let listener = self.clone();
        wiring.pump_for(&self.topic, latched(depth), move |grid| {
            listener.take(grid, true)
        })
    }

    fn take(&self, grid: OccupancyGrid, is_latched: bool) {
        let map = match convert::occupancy_map(&grid.info, grid.data) {
            Ok(map) => Arc::new(map),
            Err(cause) => {
                return self
                    .hub
                    .with(|engine| engine.reject_message(&self.topic, cause));
            }
        };
        let (mut heard, stamp) = (lock(&self.heard), convert::time(&grid.header.stamp));
        if !is_latched {
            heard.live = Some((stamp, map.clone()));
        } else if heard.old.as_ref().is_some_and(|(then, old)| {
            !stamp.is_zero() && stamp < *then || stamp == *then && *old == map
        }) {
            return;
        }
        self.hub
            .with(|engine| engine.handle_map(self.layer, &grid.header.frame_id, map));
    }
}
