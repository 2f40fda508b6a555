//! The services and topics through which Nav2's other servers and its behaviour trees read and
//! clear the costmap, and check paths against it.

use std::sync::Arc;

use r2r::nav2_msgs::msg::{Costmap as CostmapMessage, CostmapMetaData};
use r2r::nav2_msgs::srv::{GetCostmap, IsPathValid};
use r2r::std_msgs::msg::Header;

use super::distro::{self, RawPatchPublisher, clear_response};
use crate::costmap::Costmap;
use crate::engine::ClearRequest;
use crate::grid::Rect;
use crate::ros::costmap_publisher::CostmapTopics;
use crate::ros::driver::Driver;
use crate::ros::executor::{Executor, respond};
use crate::ros::publisher::Publisher;
use crate::ros::qos::latched;
use crate::ros::{FatalError, convert};

pub fn serve(executor: &mut Executor, driver: &Arc<Driver>) -> Result<(), FatalError> {
    serve_is_path_valid(executor, driver.clone())?;
    serve_get_costmap(executor, driver.clone())?;
    distro::serve_get_cost(executor, driver.clone())?;
    serve_clear_services(executor, driver)
}

fn serve_is_path_valid(executor: &mut Executor, driver: Arc<Driver>) -> Result<(), FatalError> {
    executor.serve::<IsPathValid::Service>("is_path_valid", move |request| {
        let frame = &request.path.header.frame_id;
        let poses = convert::poses(&request.path);
        let lookahead_m = distro::lookahead_m(request);
        let blocked = driver.with_engine(|engine| engine.blocked_ahead(frame, &poses, lookahead_m));
        distro::is_path_valid_response(blocked)
    })
}

/// The response includes every change that was acknowledged before the request arrived.
fn serve_get_costmap(executor: &mut Executor, driver: Arc<Driver>) -> Result<(), FatalError> {
    executor.serve_deferred::<GetCostmap::Service>("global_costmap/get_costmap", move |request| {
        let driver = driver.clone();
        tokio::spawn(async move {
            driver.wait_for_committed_updates().await;
            tokio::task::spawn_blocking(move || {
                let map = match driver.costmap() {
                    Some(costmap) => raw_costmap_message(driver.header(), &costmap),
                    None => CostmapMessage::default(),
                };
                respond(request, GetCostmap::Response { map });
            });
        });
    })
}

/// Each of these services responds before the costmap has been cleared, because Nav2 waits only
/// 20 ms for the response. The next plan waits until the clearing is done.
fn serve_clear_services(executor: &mut Executor, driver: &Arc<Driver>) -> Result<(), FatalError> {
    /// Creates one service. The last argument converts its request into a `ClearRequest`.
    macro_rules! serve_clear {
        ($service:ident, $name:literal, |$request:pat_param| $clear_request:expr) => {
            let driver = driver.clone();
            executor.serve::<r2r::nav2_msgs::srv::$service::Service>($name, move |$request| {
                let success = driver.with_engine(|engine| engine.clear(&$clear_request));
                clear_response!($service, success)
            })?;
        };
    }
    serve_clear!(
        ClearEntireCostmap,
        "global_costmap/clear_entirely_global_costmap",
        |_| ClearRequest::Everything
    );
    serve_clear!(
        ClearCostmapAroundRobot,
        "global_costmap/clear_around_global_costmap",
        |request| ClearRequest::AroundRobot(request.reset_distance.into())
    );
    serve_clear!(
        ClearCostmapExceptRegion,
        "global_costmap/clear_except_global_costmap",
        |request| ClearRequest::ExceptAroundRobot(request.reset_distance.into())
    );
    #[cfg(nav2_has = "ClearCostmapAroundPose")]
    serve_clear!(
        ClearCostmapAroundPose,
        "global_costmap/clear_around_pose_global_costmap",
        |request| {
            let centre = convert::stamped_pose(&request.pose.header, &request.pose.pose);
            ClearRequest::Around(centre, request.reset_distance)
        }
    );
    Ok(())
}

fn raw_costmap_message(header: Header, costmap: &Costmap) -> CostmapMessage {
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

/// The costmap as a `nav2_msgs/Costmap`, with unscaled costs from 0 to 255.
pub struct RawCostmapTopics {
    full: Publisher<CostmapMessage>,
    patches: RawPatchPublisher,
}

impl RawCostmapTopics {
    pub fn new(executor: &mut Executor) -> Result<Self, FatalError> {
        Ok(Self {
            full: executor.advertise("global_costmap/costmap_raw", latched(1))?,
            patches: RawPatchPublisher::new(executor)?,
        })
    }
}

impl CostmapTopics for RawCostmapTopics {
    fn full_subscriber_count(&self) -> usize {
        self.full.subscriber_count()
    }

    fn patch_subscriber_count(&self) -> usize {
        self.patches.subscriber_count()
    }

    fn publish_full(&self, header: Header, costmap: &Costmap) {
        self.full.publish(&raw_costmap_message(header, costmap));
    }

    fn publish_patch(&self, header: Header, costmap: &Costmap, area: Rect) {
        self.patches.publish(header, costmap, area);
    }
}
