//! The costmap as Nav2's other servers and its behaviour trees use it.

use std::sync::Arc;

use r2r::nav2_msgs::msg::{Costmap as CostmapMessage, CostmapMetaData};
use r2r::nav2_msgs::srv::{
    ClearCostmapAroundRobot, ClearCostmapExceptRegion, ClearEntireCostmap, GetCostmap, IsPathValid,
};
use r2r::std_msgs::msg::Header;

use super::distro::{self, RawPatches, cleared};
use crate::costmap::Costmap;
use crate::grid::{Point, Rect};
use crate::path::blocked_poses;
use crate::ros::mapping::{CostmapTopics, Update};
use crate::ros::node::Node;
use crate::ros::wiring::{Outlet, Wiring, latched, reply};
use crate::ros::{Fatal, convert};

pub fn serve(wiring: &mut Wiring, shared: &Arc<Node>) -> Result<(), Fatal> {
    let node = shared.clone();
    wiring.serve::<IsPathValid::Service>("is_path_valid", move |request| {
        distro::validity(blocked_ahead(&node, request))
    })?;

    let node = shared.clone();
    wiring.serve_later::<GetCostmap::Service>("global_costmap/get_costmap", move |request| {
        let node = node.clone();
        tokio::spawn(async move {
            node.mailbox.settled().await;
            tokio::task::spawn_blocking(move || {
                let map = node.costmap().map(|costmap| raw_message(node.frames.header(), &costmap));
                reply(request, GetCostmap::Response { map: map.unwrap_or_default() });
            });
        });
    })?;

    // Each replies at once, as Nav2's 20 ms call for. The next plan waits for the clearing.
    let node = shared.clone();
    wiring.serve::<ClearEntireCostmap::Service>(
        "global_costmap/clear_entirely_global_costmap",
        move |_| {
            node.mailbox.post(Update::clear_all());
            cleared!(ClearEntireCostmap, true)
        },
    )?;
    let node = shared.clone();
    wiring.serve::<ClearCostmapAroundRobot::Service>(
        "global_costmap/clear_around_global_costmap",
        move |request| {
            cleared!(
                ClearCostmapAroundRobot,
                clear_square(&node, robot(&node), request.reset_distance.into(), true)
            )
        },
    )?;
    let node = shared.clone();
    wiring.serve::<ClearCostmapExceptRegion::Service>(
        "global_costmap/clear_except_global_costmap",
        move |request| {
            cleared!(
                ClearCostmapExceptRegion,
                clear_square(&node, robot(&node), request.reset_distance.into(), false)
            )
        },
    )?;
    let node = shared.clone();
    distro::serve_clear_around_pose(wiring, shared.frames.clone(), move |centre, side| {
        clear_square(&node, centre, side, true)
    })
}

fn robot(node: &Node) -> Option<Point> {
    node.frames.robot(&node.params()).ok().map(crate::Pose::position)
}

/// Removes the marks inside a square, or those outside it.
fn clear_square(node: &Node, centre: Option<Point>, side: f64, inside: bool) -> bool {
    let Some(centre) = centre else {
        node.log.refuse("a clear service", "TF does not place the centre of its region");
        return false;
    };
    let is_inside =
        move |point: Point| (point.x - centre.x).abs().max((point.y - centre.y).abs()) <= side / 2.0;
    node.mailbox.post(Update::Clear(Box::new(move |point| is_inside(point) == inside)));
    true
}

/// The blocked poses from the one nearest the robot on, or of the whole path if there is no robot.
fn blocked_ahead(node: &Node, request: &IsPathValid::Request) -> Option<Vec<i32>> {
    let (costmap, path) = (node.costmap()?, &request.path);
    let map_from_path = node.frames.latest_map_from(&path.header).ok()?;
    let points: Vec<Point> = (path.poses.iter())
        .map(|stamped| {
            map_from_path * nalgebra::Point3::new(stamped.pose.position.x, stamped.pose.position.y, 0.0)
        })
        .map(|point| Point::new(point.x, point.y))
        .collect();

    let robot = robot(node).unwrap_or(*points.first()?);
    let first = robot.nearest_of(points.iter().copied())?.0;
    let mut to_go = distro::lookahead(request);
    let within_sight = |step: &&[Point]| {
        to_go -= step[0].distance(step[1]);
        to_go >= 0.0 || to_go.is_nan()
    };
    let ahead = first..=first + points[first..].windows(2).take_while(within_sight).count();
    let blocked = blocked_poses(&costmap, &node.params(), &points);
    Some(blocked.into_iter().filter(|index| ahead.contains(index)).map(|index| index as i32).collect())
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
    CostmapMessage { header, metadata, data: costmap.rows().collect::<Vec<_>>().concat() }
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
