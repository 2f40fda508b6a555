//! The costmap as Nav2's other servers and its behaviour trees use it.

use std::sync::Arc;

use r2r::nav2_msgs::msg::{Costmap as CostmapMessage, CostmapMetaData};
use r2r::nav2_msgs::srv::{GetCostmap, IsPathValid};
use r2r::std_msgs::msg::Header;

use super::distro::{self, RawPatches, cleared};
use crate::costmap::Costmap;
use crate::engine::ClearRequest;
use crate::grid::Rect;
use crate::ros::convert;
use crate::ros::costmap_publisher::CostmapTopics;
use crate::ros::driver::Hub;
use crate::ros::executor::{Fatal, Outlet, Wiring, latched, reply};

pub fn serve(wiring: &mut Wiring, shared: &Arc<Hub>) -> Result<(), Fatal> {
    let hub = shared.clone();
    wiring.serve::<IsPathValid::Service>("is_path_valid", move |request| {
        let (path, lookahead) = (&request.path, distro::lookahead(request));
        let poses = convert::poses(path);
        let blocked =
            hub.with(|engine| engine.blocked_ahead(&path.header.frame_id, &poses, lookahead));
        distro::validity(
            blocked.map(|indices| indices.into_iter().map(|index| index as i32).collect()),
        )
    })?;

    let hub = shared.clone();
    wiring.serve_later::<GetCostmap::Service>("global_costmap/get_costmap", move |request| {
        let hub = hub.clone();
        tokio::spawn(async move {
            hub.settled().await;
            tokio::task::spawn_blocking(move || {
                let map = hub
                    .costmap()
                    .map(|costmap| raw_message(hub.header(), &costmap));
                reply(
                    request,
                    GetCostmap::Response {
                        map: map.unwrap_or_default(),
                    },
                );
            });
        });
    })?;

    distro::serve_get_cost(wiring, shared.clone())?;

    // Each replies at once, as Nav2's 20 ms call for. The next plan waits for the clearing.
    macro_rules! serve_clear {
        ($service:ident, $which:literal, $request:pat => $clearing:expr) => {
            let (hub, name) = (
                shared.clone(),
                concat!("global_costmap/clear_", $which, "_global_costmap"),
            );
            wiring.serve::<r2r::nav2_msgs::srv::$service::Service>(name, move |$request| {
                cleared!($service, hub.with(|engine| engine.clear(&$clearing)))
            })?;
        };
    }
    serve_clear!(ClearEntireCostmap, "entirely", _ => ClearRequest::Everything);
    serve_clear!(ClearCostmapAroundRobot, "around", r => ClearRequest::AroundRobot(r.reset_distance.into()));
    serve_clear!(ClearCostmapExceptRegion, "except", r => ClearRequest::ExceptAroundRobot(r.reset_distance.into()));
    #[cfg(nav2_has = "ClearCostmapAroundPose")]
    serve_clear!(ClearCostmapAroundPose, "around_pose", r => {
        ClearRequest::Around(convert::stamped_pose(&r.pose.header, &r.pose.pose), r.reset_distance)
    });
    Ok(())
}

fn raw_message(header: Header, costmap: &Costmap) -> CostmapMessage {
    let geometry = costmap.geometry();
    let metadata = CostmapMetaData {
        map_load_time: header.stamp.clone(),
        update_time: header.stamp.clone(),
        layer: "master".into(),
        resolution: geometry.resolution() as f32,
        size_x: geometry.width() as u32,
        size_y: geometry.height() as u32,
        origin: convert::pose_message(geometry.origin()),
    };
    CostmapMessage {
        header,
        metadata,
        data: costmap.rows().collect::<Vec<_>>().concat(),
    }
}

/// The cost bytes as they are.
pub struct RawTopics {
    whole: Outlet<CostmapMessage>,
    patches: RawPatches,
}

impl RawTopics {
    pub fn new(wiring: &mut Wiring) -> Result<Self, Fatal> {
        Ok(Self {
            whole: wiring.advertise("global_costmap/costmap_raw", latched(1))?,
            patches: RawPatches::new(wiring)?,
        })
    }
}

impl CostmapTopics for RawTopics {
    fn listeners(&self) -> usize {
        self.whole.listeners()
    }

    fn patch_listeners(&self) -> usize {
        self.patches.listeners()
    }

    fn send_whole(&self, header: Header, costmap: &Costmap) {
        self.whole.send(&raw_message(header, costmap));
    }

    fn send_patch(&self, header: Header, costmap: &Costmap, area: Rect) {
        self.patches.send(header, costmap, area);
    }
}
