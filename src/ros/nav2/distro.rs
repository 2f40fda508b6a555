//! Everything that differs between the `nav2_msgs` of Humble, Jazzy, Kilted and Lyrical.
//!
//! `build.rs` finds out which parts the installed version has, and sets the option `nav2_has`.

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
use crate::ros::driver::Driver;
use crate::ros::executor::Executor;
use crate::ros::{FatalError, convert};
#[cfg(nav2_has = "CostmapUpdate")]
use crate::ros::{publisher::Publisher, qos::latched};

// The two actions number their error codes in the same order, starting from these values.
const TO_POSE_FIRST_ERROR_CODE: u16 = 200;
const THROUGH_POSES_FIRST_ERROR_CODE: u16 = 300;

/// Converts the goal and the result of an action that computes a path.
pub trait PathAction: WrappedActionTypeSupport<Goal: Send, Result: Send + Sync> {
    fn read_goal(goal: Self::Goal) -> ActionGoal;
    fn result_message(
        path: Path,
        planning_time: Duration,
        error: Option<ActionError>,
    ) -> Self::Result;
}

impl PathAction for ComputePathToPose::Action {
    fn read_goal(goal: Self::Goal) -> ActionGoal {
        #[cfg(nav2_has = "viapoints")]
        let goals = [goal.viapoints, vec![goal.goal]].concat();
        #[cfg(not(nav2_has = "viapoints"))]
        let goals = vec![goal.goal];
        let start = goal.use_start.then_some(&goal.start);
        action_goal(start, &goals, goal.planner_id)
    }

    fn result_message(
        path: Path,
        planning_time: Duration,
        error: Option<ActionError>,
    ) -> Self::Result {
        #[cfg_attr(not(nav2_has = "error_code"), expect(unused_variables))]
        let (error_code, error_msg) = error_fields(TO_POSE_FIRST_ERROR_CODE, error);
        Self::Result {
            path,
            planning_time: duration_message(planning_time),
            #[cfg(nav2_has = "error_code")]
            error_code,
            #[cfg(nav2_has = "error_code")]
            error_msg,
        }
    }
}

impl PathAction for ComputePathThroughPoses::Action {
    fn read_goal(goal: Self::Goal) -> ActionGoal {
        #[cfg(nav2_has = "Goals")]
        let goals = goal.goals.goals;
        #[cfg(not(nav2_has = "Goals"))]
        let goals = goal.goals;
        let start = goal.use_start.then_some(&goal.start);
        action_goal(start, &goals, goal.planner_id)
    }

    fn result_message(
        path: Path,
        planning_time: Duration,
        error: Option<ActionError>,
    ) -> Self::Result {
        #[cfg_attr(not(nav2_has = "error_code"), expect(unused_variables))]
        let (error_code, error_msg) = error_fields(THROUGH_POSES_FIRST_ERROR_CODE, error);
        Self::Result {
            path,
            planning_time: duration_message(planning_time),
            #[cfg(nav2_has = "error_code")]
            error_code,
            #[cfg(nav2_has = "error_code")]
            error_msg,
            #[cfg(nav2_has = "last_reached_index")]
            last_reached_index: -1,
        }
    }
}

fn action_goal(
    start: Option<&PoseStamped>,
    goals: &[PoseStamped],
    planner_id: String,
) -> ActionGoal {
    let stamped = |pose: &PoseStamped| convert::stamped_pose(&pose.header, &pose.pose);
    ActionGoal {
        start: start.map(stamped),
        goals: goals.iter().map(stamped).collect(),
        planner_id,
    }
}

/// The `error_code` and the `error_msg` of a result. Humble's results have neither field.
fn error_fields(first_code: u16, error: Option<ActionError>) -> (u16, String) {
    let Some(error) = error else {
        return (0, String::new());
    };
    let code = first_code + error.code as u16;
    (code, convert::escape_nul(&error.to_string()))
}

fn duration_message(duration: Duration) -> r2r::builtin_interfaces::msg::Duration {
    r2r::builtin_interfaces::msg::Duration {
        sec: duration.as_secs() as i32,
        nanosec: duration.subsec_nanos(),
    }
}

/// How much of the path ahead of the robot `is_path_valid` checks. Only Lyrical can limit this.
#[cfg_attr(not(nav2_has = "lookahead"), expect(unused_variables))]
pub fn lookahead_m(request: &IsPathValid::Request) -> f64 {
    #[cfg(nav2_has = "lookahead")]
    if request.max_lookahead_distance > 0.0 {
        return request.max_lookahead_distance;
    }
    f64::INFINITY
}

/// `blocked` has the indices of the blocked poses. It is `None` if the path could not be checked.
pub fn is_path_valid_response(blocked: Option<Vec<usize>>) -> IsPathValid::Response {
    let is_valid = blocked.as_ref().is_some_and(Vec::is_empty);
    IsPathValid::Response {
        #[cfg(nav2_has = "check_success")]
        success: blocked.is_some(),
        is_valid,
        invalid_pose_indices: blocked
            .unwrap_or_default()
            .into_iter()
            .map(|index| index as i32)
            .collect(),
    }
}

/// Builds the response of a service that clears the costmap. Only Lyrical reports success.
macro_rules! clear_response {
    ($service:ident, $success:expr) => {{
        #[cfg_attr(not(nav2_has = "clear_success"), expect(unused_variables))]
        let success: bool = $success;
        r2r::nav2_msgs::srv::$service::Response {
            #[cfg(nav2_has = "clear_success")]
            success,
            #[cfg(not(nav2_has = "clear_success"))]
            response: r2r::std_msgs::msg::Empty::default(),
        }
    }};
}
pub(super) use clear_response;

/// Creates the service that gives the cost at a pose. It does not exist in Humble or in the first
/// releases of Jazzy, where this function does nothing.
#[cfg_attr(
    not(any(nav2_has = "GetCost", nav2_has = "GetCosts")),
    expect(
        unused_variables,
        clippy::unnecessary_wraps,
        clippy::needless_pass_by_value
    )
)]
pub fn serve_get_cost(executor: &mut Executor, driver: Arc<Driver>) -> Result<(), FatalError> {
    let name = "global_costmap/get_cost_global_costmap";
    #[cfg(nav2_has = "GetCost")]
    executor.serve::<r2r::nav2_msgs::srv::GetCost::Service>(name, move |request| {
        let pose = crate::engine::StampedPose::flat(
            "",
            crate::Pose::new(request.x.into(), request.y.into(), request.theta.into()),
        );
        let cost = driver.with_engine(|engine| engine.cost_at(&pose, request.use_footprint));
        r2r::nav2_msgs::srv::GetCost::Response {
            cost: cost.map_or(-1.0, f32::from),
        }
    })?;
    #[cfg(nav2_has = "GetCosts")]
    executor.serve::<r2r::nav2_msgs::srv::GetCosts::Service>(name, move |request| {
        let poses = request
            .poses
            .iter()
            .map(|pose| convert::stamped_pose(&pose.header, &pose.pose));
        let costs: Vec<_> = driver.with_engine(|engine| {
            poses
                .map(|pose| engine.cost_at(&pose, request.use_footprint))
                .collect()
        });
        let success = costs.iter().all(Option::is_some);
        let costs = costs
            .iter()
            .map(|cost| f32::from(cost.unwrap_or(crate::costmap::LETHAL)));
        r2r::nav2_msgs::srv::GetCosts::Response {
            costs: costs.collect(),
            success,
        }
    })?;
    Ok(())
}

/// Publishes patches of the raw costmap. Humble has no such topic, so there this type publishes
/// nothing and reports no subscribers.
pub struct RawPatchPublisher(
    #[cfg(nav2_has = "CostmapUpdate")] Publisher<r2r::nav2_msgs::msg::CostmapUpdate>,
);

#[cfg(nav2_has = "CostmapUpdate")]
impl RawPatchPublisher {
    pub fn new(executor: &mut Executor) -> Result<Self, FatalError> {
        let publisher = executor.advertise("global_costmap/costmap_raw_updates", latched(1))?;
        Ok(Self(publisher))
    }

    pub fn subscriber_count(&self) -> usize {
        self.0.subscriber_count()
    }

    pub fn publish(&self, header: Header, costmap: &Costmap, area: Rect) {
        self.0.publish(&r2r::nav2_msgs::msg::CostmapUpdate {
            header,
            x: area.x0 as u32,
            y: area.y0 as u32,
            size_x: area.width() as u32,
            size_y: area.height() as u32,
            data: costmap.rows_in(area).collect::<Vec<_>>().concat(),
        });
    }
}

#[cfg(not(nav2_has = "CostmapUpdate"))]
#[expect(clippy::unnecessary_wraps, clippy::unused_self)]
impl RawPatchPublisher {
    pub fn new(_: &mut Executor) -> Result<Self, FatalError> {
        Ok(Self())
    }

    pub fn subscriber_count(&self) -> usize {
        0
    }

    pub fn publish(&self, _: Header, _: &Costmap, _: Rect) {}
}
