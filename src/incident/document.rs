//! The records of an incident's JSON, YAML and CSV files.
//!
//! These types are the stored format. They are kept apart from the planner's own types, so that those
//! can change without making old incidents unreadable.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// x and y in metres, and the yaw in radians.
pub(super) type PoseRecord = [f64; 3];

/// incident.json
#[derive(Serialize, Deserialize)]
pub(super) struct Document {
    pub format_version: u64,
    pub planner_version: String,
    /// The ROS time at which the search began.
    pub time_s: f64,
    pub request: RequestRecord,
    pub result: ResultRecord,
    pub map: GridRecord,
    pub masks: Vec<MaskRecord>,
    pub landmarks: Option<LandmarkRecord>,
    pub kept_path: Option<KeptPathRecord>,
    pub state: StateRecord,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RequestRecord {
    pub start: PoseRecord,
    pub goal: GoalRecord,
    pub via: Vec<GoalRecord>,
    /// `None` for a goal from `goal_pose`.
    pub planner_id: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GoalRecord {
    pub x: f64,
    pub y: f64,
    pub yaw: Option<f64>,
}

#[derive(Serialize, Deserialize, PartialEq)]
pub(super) struct ResultRecord {
    pub status: String,
    pub message: String,
    pub blocker: Option<BlockerRecord>,
    pub poses: Vec<PoseRecord>,
}

#[derive(Serialize, Deserialize, PartialEq)]
pub(super) struct BlockerRecord {
    pub x: f64,
    pub y: f64,
    pub source: String,
    pub fits_radius: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GridRecord {
    pub width: usize,
    pub height: usize,
    pub resolution: f32,
    pub origin: PoseRecord,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MaskRecord {
    pub grid: GridRecord,
    pub is_graded: bool,
    pub is_inflated: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct LandmarkRecord {
    pub table_count: usize,
    pub allow_unknown: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct KeptPathRecord {
    pub goal: GoalRecord,
    /// `None` if the cost is infinite.
    pub cost: Option<f64>,
    pub length_m: f64,
    pub goal_offset_m: f64,
    pub escape_pose_count: usize,
    pub unknown_length_m: f64,
    pub age_at_last_progress_ns: u64,
    pub age_at_last_risk_search_ns: Option<u64>,
    pub poses: Vec<PoseRecord>,
}

/// What the node remembered. `SearchRequest` and `History` explain the fields.
#[derive(Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(super) struct StateRecord {
    pub is_driving: bool,
    pub is_within_goal_tolerance: bool,
    pub map_keeps_changing: bool,
    pub kept_path_age_ns: u64,
    pub gear_change: Option<GearChangeRecord>,
    pub wants_better_path: bool,
    pub path_changed_recently: bool,
    pub wait_left_ns: Option<u64>,
    pub static_costs_unchanged: bool,
    pub stopwatch_readings_ns: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GearChangeRecord {
    pub x: f64,
    pub y: f64,
    pub is_into_reverse: bool,
}

/// parameters.yaml. `SavedParams` explains the fields.
#[derive(Serialize, Deserialize)]
pub(super) struct ParametersRecord {
    pub values: BTreeMap<String, ValueRecord>,
    pub defaults_scaled_with_robot: BTreeSet<String>,
    pub nav2_sources: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum ValueRecord {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<String>),
}

/// zones.yaml, which has the format of `zones_file`.
#[derive(Serialize)]
pub(super) struct ZonesRecord {
    pub zones: Vec<ZoneRecord>,
}

#[derive(Serialize)]
pub(super) struct ZoneRecord {
    pub name: String,
    pub polygon: Vec<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_way: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<u8>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keepout: bool,
}

/// A line of marks.csv. x and y are the centre of the cell, and are only for people to read.
#[derive(Serialize, Deserialize)]
pub(super) struct MarkRecord {
    pub source: String,
    pub column: i32,
    pub row: i32,
    pub x: f32,
    pub y: f32,
}

/// A line of track.csv.
#[derive(Serialize, Deserialize)]
pub(super) struct TrackRecord {
    pub time_s: f64,
    pub x: f64,
    pub y: f64,
    pub yaw: f64,
}
