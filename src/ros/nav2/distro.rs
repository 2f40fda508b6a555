//! All that differs between the `nav2_msgs` of Humble, Jazzy and Lyrical. build.rs picks the shape.

use std::sync::Arc;
use std::time::Duration;

use r2r::WrappedActionTypeSupport;
use r2r::geometry_msgs::msg::PoseStamped;
use r2r::nav_msgs::msg::Path;
use r2r::nav2_msgs::action::{ComputePathThroughPoses, ComputePathToPose};
use r2r::nav2_msgs::srv::IsPathValid;
use r2r::std_msgs::msg::Header;

use crate::costmap::Costmap;
use crate::engine::{ActionError, ActionGoal};
use crate::grid::Rect;
use crate::ros::convert;
use crate::ros::driver::Hub;
use crate::ros::executor::{Fatal, Wiring};

pub trait PathAction: WrappedActionTypeSupport<Goal: Send, Result: Send + Sync> {
    fn query(goal: Self::Goal) -> ActionGoal;
    fn result(path: Path, time: Duration, failure: Option<ActionError>) -> Self::Result;
}

impl PathAction for ComputePathToPose::Action {
    fn query(goal: Self::Goal) -> ActionGoal {
        #[cfg(nav2 = "lyrical")]
        let goals = [goal.viapoints, vec![goal.goal]].concat();
        #[cfg(not(nav2 = "lyrical"))]
        let goals = vec![goal.goal];
        query(
            goal.use_start.then_some(&goal.start),
            &goals,
            goal.planner_id,
        )
    }

    fn result(path: Path, time: Duration, failure: Option<ActionError>) -> Self::Result {
        #[cfg_attr(nav2 = "humble", expect(unused_variables))]
        let (error_code, error_msg) = error_fields(200, failure);
        Self::Result {
            path,
            planning_time: duration(time),
            #[cfg(not(nav2 = "humble"))]
            error_code,
            #[cfg(not(nav2 = "humble"))]
            error_msg,
        }
    }
}

impl PathAction for ComputePathThroughPoses::Action {
    fn query(goal: Self::Goal) -> ActionGoal {
        #[cfg(nav2 = "lyrical")]
        let goals = goal.goals.goals;
        #[cfg(not(nav2 = "lyrical"))]
        let goals = goal.goals;
        query(
            goal.use_start.then_some(&goal.start),
            &goals,
            goal.planner_id,
        )
    }

    fn result(path: Path, time: Duration, failure: Option<ActionError>) -> Self::Result {
        #[cfg_attr(nav2 = "humble", expect(unused_variables))]
        let (error_code, error_msg) = error_fields(300, failure);
        Self::Result {
            path,
            planning_time: duration(time),
            #[cfg(not(nav2 = "humble"))]
            error_code,
            #[cfg(not(nav2 = "humble"))]
            error_msg,
            #[cfg(nav2 = "lyrical")]
            last_reached_index: -1,
        }
    }
}

fn query(start: Option<&PoseStamped>, goals: &[PoseStamped], planner_id: String) -> ActionGoal {
    let stamped = |pose: &PoseStamped| convert::stamped_pose(&pose.header, &pose.pose);
    ActionGoal {
        start: start.map(stamped),
        goals: goals.iter().map(stamped).collect(),
        planner_id,
    }
}

fn error_fields(first_code: u16, failure: Option<ActionError>) -> (u16, String) {
    failure
        .map(|why| {
            (
                first_code + why.code as u16,
                convert::ros_text(&why.to_string()),
            )
        })
        .unwrap_or_default()
}

fn duration(time: Duration) -> r2r::builtin_interfaces::msg::Duration {
    r2r::builtin_interfaces::msg::Duration {
        sec: time.as_secs() as i32,
        nanosec: time.subsec_nanos(),
    }
}

/// How far ahead of the robot `is_path_valid` is to look, in metres.
#[cfg_attr(not(nav2 = "lyrical"), expect(unused_variables))]
pub fn lookahead(request: &IsPathValid::Request) -> f64 {
    #[cfg(nav2 = "lyrical")]
    if request.max_lookahead_distance > 0.0 {
        return request.max_lookahead_distance;
    }
    f64::INFINITY
}

/// `blocked` is nothing if the path could not be checked.
pub fn validity(blocked: Option<Vec<i32>>) -> IsPathValid::Response {
    IsPathValid::Response {
        #[cfg(nav2 = "lyrical")]
        success: blocked.is_some(),
        is_valid: blocked.as_ref().is_some_and(Vec::is_empty),
        invalid_pose_indices: blocked.unwrap_or_default(),
    }
}

/// The response of a clear service.
macro_rules! cleared {
    ($service:ident, $success:expr) => {{
        #[cfg_attr(not(nav2 = "lyrical"), expect(unused_variables))]
        let success: bool = $success;
        r2r::nav2_msgs::srv::$service::Response {
            #[cfg(nav2 = "lyrical")]
            success,
            #[cfg(not(nav2 = "lyrical"))]
            response: r2r::std_msgs::msg::Empty::default(),
        }
    }};
}
pub(super) use cleared;

/// Humble and the first Jazzy have no such service.
#[cfg_attr(
    not(any(nav2_has = "GetCost", nav2 = "lyrical")),
    expect(
        unused_variables,
        clippy::unnecessary_wraps,
        clippy::needless_pass_by_value
    )
)]
pub fn serve_get_cost(wiring: &mut Wiring, hub: Arc<Hub>) -> Result<(), Fatal> {
    let name = "global_costmap/get_cost_global_costmap";
    #[cfg(nav2_has = "GetCost")]
    wiring.serve::<r2r::nav2_msgs::srv::GetCost::Service>(name, move |request| {
        let pose = crate::engine::StampedPose::flat(
            "",
            crate::Pose::new(request.x.into(), request.y.into(), request.theta.into()),
        );
        let cost = hub.with(|engine| engine.cost_at(&pose, request.use_footprint));
        r2r::nav2_msgs::srv::GetCost::Response {
            cost: cost.map_or(-1.0, f32::from),
        }
    })?;
    #[cfg(nav2 = "lyrical")]
    wiring.serve::<r2r::nav2_msgs::srv::GetCosts::Service>(name, move |request| {
        let poses = request
            .poses
            .iter()
            .map(|pose| convert::stamped_pose(&pose.header, &pose.pose));
        let costs: Vec<_> = hub.with(|engine| {
            poses
                .map(|pose| engine.cost_at(&pose, request.use_footprint))
                .collect()
        });
        let (success, costs) = (
            costs.iter().all(Option::is_some),
            costs.iter().map(|cost| f32::from(cost.unwrap_or(254))),
        );
        r2r::nav2_msgs::srv::GetCosts::Response {
            costs: costs.collect(),
            success,
        }
    })?;
    Ok(())
}

/// Patches of the raw costmap. Humble has no such topic, so there it never has a listener.
pub struct RawPatches(
    #[cfg(not(nav2 = "humble"))] crate::ros::executor::Outlet<r2r::nav2_msgs::msg::CostmapUpdate>,
);

#[cfg(not(nav2 = "humble"))]
impl RawPatches {
    pub fn new(wiring: &mut Wiring) -> Result<Self, Fatal> {
        Ok(Self(wiring.advertise(
            "global_costmap/costmap_raw_updates",
            crate::ros::executor::latched(1),
        )?))
    }

    pub fn listeners(&self) -> usize {
        self.0.listeners()
    }

    pub fn send(&self, header: Header, costmap: &Costmap, area: Rect) {
        let (x, y, size_x, size_y) = (
            area.x0 as u32,
            area.y0 as u32,
            area.width() as u32,
            area.height() as u32,
        );
        let data = costmap.rows_in(area).collect::<Vec<_>>().concat();
        self.0.send(&r2r::nav2_msgs::msg::CostmapUpdate {
            header,
            x,
            y,
            size_x,
            size_y,
            data,
        });
    }
}

#[cfg(nav2 = "humble")]
#[expect(clippy::unnecessary_wraps, clippy::unused_self)]
impl RawPatches {
    pub fn new(_: &mut Wiring) -> Result<Self, Fatal> {
        Ok(Self())
    }

    pub fn listeners(&self) -> usize {
        0
    }

    pub fn send(&self, _: Header, _: &Costmap, _: Rect) {}
}
