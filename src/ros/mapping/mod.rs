//! The thread that keeps the costmap, and the topics that feed it.

mod feed;
mod mailbox;
mod tables;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use feed::CostmapTopics;
use feed::{Feed, GridTopics};
pub use mailbox::{Mailbox, Update};
use r2r::map_msgs::msg::OccupancyGridUpdate;
use r2r::nav_msgs::msg::OccupancyGrid;
use r2r::std_srvs::srv::Trigger;
use tables::TableBuilder;

use super::diagnostics::Report;
use super::node::Node;
use super::wiring::{Outlet, Wiring, latched, reliable};
use super::{Fatal, convert};
use crate::costmap::LiveCostmap;
use crate::formats::Level;
use crate::{FileError, MapFile, OccupancyMap, Params};

pub fn start(
    wiring: &mut Wiring,
    node: &Arc<Node>,
    mut topics: Vec<Box<dyn CostmapTopics>>,
) -> Result<(), Fatal> {
    let params = node.params();
    subscribe_to_grid(wiring, node, &params.map_topic, Update::Map)?;
    subscribe_to_grid(wiring, node, "keepout_filter_mask", |mask| Update::Keepout(Some(mask)))?;
    let (patches, receiver) = (format!("{}_updates", params.map_topic), node.clone());
    wiring.subscribe(&patches, reliable(100), move |patch| receiver.mailbox.post(Update::Patch(patch)))?;
    let receiver = node.clone();
    wiring.serve::<Trigger::Service>("clear_obstacles", move |_| {
        receiver.mailbox.post(Update::clear_all());
        Trigger::Response { success: true, message: "the scan marks are cleared".into() }
    })?;

    for parameter in ["keepout_file", "map_file"] {
        match load_file(node, parameter, &params) {
            Ok(update) => update.into_iter().for_each(|update| node.mailbox.post(update)),
            Err(error) => {
                let message = format!("{error}; {parameter} is not in force until it is set again");
                node.diagnostics.announce(parameter, Report::new(Level::Error, "bad_file", message));
            }
        }
    }

    topics.push(Box::new(GridTopics::new(wiring)?));
    let keeper = Keeper {
        node: node.clone(),
        map_outlet: wiring.advertise(&params.map_topic, latched(1))?,
        feeds: topics.into_iter().map(Feed::new).collect(),
        tables: TableBuilder::default(),
        map: None,
        keepout: None,
        live: None,
    };
    std::thread::spawn(|| keeper.run());
    Ok(())
}

/// The change that a parameter calls for, if it names a file.
pub fn load_file(node: &Node, parameter: &str, params: &Params) -> Result<Option<Update>, FileError> {
    let load = |file: &str| {
        let loaded = (!file.is_empty()).then(|| MapFile::load(file)).transpose()?;
        loaded
            .iter()
            .flat_map(|file| &file.warnings)
            .for_each(|warning| node.log.say(Level::Warning, warning));
        node.diagnostics.forget(parameter);
        Ok(loaded.map(|file| file.map))
    };
    Ok(match parameter {
        "map_file" => load(&params.map_file)?.map(Update::MapFile),
        "keepout_file" => Some(Update::Keepout(load(&params.keepout_file)?)),
        _ => None,
    })
}

/// No one subscription hears both a latched map that was sent earlier and a volatile publisher.
fn subscribe_to_grid(
    wiring: &mut Wiring,
    node: &Arc<Node>,
    topic: &str,
    update: fn(OccupancyMap) -> Update,
) -> Result<(), Fatal> {
    for qos in [latched(1), reliable(1)] {
        let (node, name) = (node.clone(), topic.to_string());
        wiring.subscribe(topic, qos, move |grid| {
            match convert::occupancy_map(grid, &node.params().global_frame) {
                Ok(map) => node.mailbox.post(update(map)),
                Err(cause) => node.log.refuse(&name, cause),
            }
        })?;
    }
    Ok(())
}

struct Keeper {
    node: Arc<Node>,
    map_outlet: Outlet<OccupancyGrid>,
    feeds: Vec<Feed>,
    tables: TableBuilder,
    /// As it was received, without patches.
    map: Option<Arc<OccupancyMap>>,
    keepout: Option<Arc<OccupancyMap>>,
    live: Option<LiveCostmap>,
}

impl Keeper {
    fn run(mut self) {
        super::process::give_way();
        let node = self.node.clone();
        loop {
            // With nothing to send, waking is only to notice new listeners and finished tables.
            let patience = if self.feeds.iter().any(Feed::is_behind) { 50 } else { 500 };
            let updates = node.mailbox.take(Duration::from_millis(patience));
            let (began, old_map) = (Instant::now(), self.map.as_ref().map(Arc::downgrade));
            let promised = updates.iter().filter(|update| update.is_promised()).count();
            for update in updates {
                self.apply(update);
            }

            if let Some(live) = &mut self.live
                && let Some(area) = live.take_changed()
            {
                node.costmap.send_replace(Some(live.snapshot()));
                self.feeds.iter_mut().for_each(|feed| feed.note_change(area));
            }
            node.mailbox.kept_promises(promised);

            if let (Some(map), Some(live), Some(costmap)) = (&self.map, &self.live, node.costmap()) {
                if old_map.is_none_or(|old| old.as_ptr() != Arc::as_ptr(map)) {
                    let g = map.geometry();
                    let size = format!("{} x {} cells of {} m", g.width(), g.height(), g.resolution() as f32);
                    node.diagnostics.report("map", Report::ok(size).with_time("inflate_ms", began.elapsed()));
                }
                self.tables.keep_up(&node, live, &costmap);
                self.feeds.iter_mut().for_each(|feed| feed.publish_if_due(&node, &costmap));
            }
        }
    }

    fn apply(&mut self, update: Update) {
        match (update, &mut self.live) {
            (Update::Map(map), _) => self.set_map(map),
            (Update::MapFile(map), _) => {
                self.map_outlet.send(&convert::grid_message(
                    self.node.frames.header(),
                    map.geometry(),
                    map.data().to_vec(),
                ));
                self.set_map(map);
            }
            (Update::Keepout(mask), live) => {
                self.keepout = mask.map(Arc::new);
                if let Some(live) = live {
                    live.set_keepout(self.keepout.clone());
                }
            }
            (Update::Patch(patch), _) => {
                if let Err(cause) = self.patch(&patch) {
                    self.node.log.refuse(&format!("{}_updates", self.node.params().map_topic), cause);
                }
            }
            (Update::Scan(scan), Some(live)) => live.add_scan(&scan),
            (Update::Clear(chosen), Some(live)) => live.clear_marks(chosen),
            (Update::Params, Some(live)) => live.set_params(self.node.params()),
            (_, None) => {}
        }
    }

    fn set_map(&mut self, map: OccupancyMap) {
        if self.map.as_deref() != Some(&map) {
            let map = self.map.insert(Arc::new(map)).clone();
            match &mut self.live {
                Some(live) => live.set_map(map),
                None => self.live = Some(LiveCostmap::new(map, self.keepout.clone(), self.node.params())),
            }
        }
    }

    fn patch(&mut self, patch: &OccupancyGridUpdate) -> Result<(), String> {
        convert::expect_frame(&patch.header, &self.node.params().global_frame)?;
        let live = self.live.as_mut().ok_or("there is no map to patch yet")?;
        live.patch([patch.x, patch.y], [patch.width, patch.height], &patch.data)
            .map_err(|error| error.to_string())
    }
}
