//! The three ways in which a robot's owner has set the planner up, and the settings for each.

use astar_planner::Value;
use astar_planner::internal::engine::{Settings, SettingsReader};

use super::chassis::Chassis;
use super::mission::{Mission, Mode, PADDING, RADIUS};

/// In a building for an untuned robot, every opening leaves this many metres on each side of it.
pub const SIDE_ROOM: f64 = 0.2;
/// The default of `footprint_padding`, which Nav2 shares.
const DEFAULT_PADDING: f64 = 0.01;
/// The `robot_radius` of Nav2's stock file.
const NAV2_RADIUS: f64 = 0.22;

/// The sections for the planner in `nav2_params.yaml` of `nav2_bringup` 1.3.13 (Apache-2.0).
const STOCK_NAV2_FILE: &str = r#"
global_costmap:
  global_costmap:
    ros__parameters:
      update_frequency: 1.0
      publish_frequency: 1.0
      global_frame: map
      robot_base_frame: base_link
      robot_radius: 0.22
      resolution: 0.05
      track_unknown_space: true
      plugins: ["static_layer", "obstacle_layer", "inflation_layer"]
      obstacle_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        enabled: True
        observation_sources: scan
        scan:
          topic: /scan
          max_obstacle_height: 2.0
          clearing: True
          marking: True
          data_type: "LaserScan"
          raytrace_max_range: 3.0
          raytrace_min_range: 0.0
          obstacle_max_range: 2.5
          obstacle_min_range: 0.0
      static_layer:
        plugin: "nav2_costmap_2d::StaticLayer"
        map_subscribe_transient_local: True
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        cost_scaling_factor: 3.0
        inflation_radius: 0.7
      always_send_full_costmap: True
planner_server:
  ros__parameters:
    expected_planner_frequency: 20.0
    planner_plugins: ["GridBased"]
    costmap_update_timeout: 1.0
    GridBased:
      plugin: "nav2_navfn_planner::NavfnPlanner"
      tolerance: 0.5
      use_astar: false
      allow_unknown: true
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setup {
    /// The owner has set a wide padding and the motion model, and has changed other parameters.
    Tuned,
    /// Only the robot's size and its sensors' topics are set. A car's steering is set too.
    Defaults,
    /// Nav2's stock file, with the footprint of the cart or the car. The car uses Smac Hybrid.
    Nav2File,
}

impl Setup {
    /// How far from an obstacle the planner must keep the robot's body, in metres.
    pub fn padding(self, chassis: Chassis) -> f64 {
        match self {
            Self::Tuned => PADDING,
            Self::Nav2File if chassis == Chassis::Disc => NAV2_RADIUS - RADIUS + DEFAULT_PADDING,
            Self::Defaults | Self::Nav2File => DEFAULT_PADDING,
        }
    }

    /// The value of `tolerance` if a mission does not set it, in metres.
    pub fn goal_tolerance(self) -> f64 {
        if self == Self::Nav2File { 0.5 } else { 0.25 }
    }

    /// The parameters that describe the robot. A Nav2 file has them in itself.
    pub fn robot_params(self, chassis: Chassis, may_reverse: bool) -> Vec<(&'static str, Value)> {
        let mut params = Vec::new();
        match (self, chassis) {
            (Self::Nav2File, _) => {}
            (_, Chassis::Disc) => params.push(("robot_radius", RADIUS.into())),
            (Self::Defaults, Chassis::Cart) => {
                params.push(("footprint", chassis.footprint().as_str().into()));
            }
            _ => {
                params.extend(chassis.params());
                params.push(("allow_reverse", may_reverse.into()));
            }
        }
        if self == Self::Tuned {
            params.push(("footprint_padding", PADDING.into()));
            params.push(("landmarks", 0.into()));
        }
        params
    }
}

/// The settings with which a mission's engine starts.
pub fn settings(mission: &Mission) -> Settings {
    if mission.setup != Setup::Nav2File {
        let mut values = mission.params.clone();
        values.push(("managed", (mission.mode != Mode::ActiveGoal).into()));
        return crate::reference::params(&values).into();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, nav2_file(mission)).unwrap();
    let mut reader = SettingsReader::for_node(None, "planner_server");
    reader.add_assignment(&format!("nav2_params_file:={}", file.path().display()));
    reader.add_assignment("managed:=true");
    reader.finish()
}

/// The stock file, with the changes that the owner of this robot has to make.
fn nav2_file(mission: &Mission) -> String {
    let chassis = mission.chassis;
    let mut text = STOCK_NAV2_FILE.to_string();
    if chassis.has_footprint() {
        let footprint = format!("footprint: {:?}", chassis.footprint());
        text = text.replace("robot_radius: 0.22", &footprint);
    }
    if chassis == Chassis::Car {
        let model = if mission.may_reverse {
            "REEDS_SHEPP"
        } else {
            "DUBIN"
        };
        let radius = chassis.planned_turning_radius();
        let steering =
            format!("motion_model_for_search: {model}\n      minimum_turning_radius: {radius}");
        text = text.replace("use_astar: false", &steering).replace(
            "nav2_navfn_planner::NavfnPlanner",
            "nav2_smac_planner::SmacPlannerHybrid",
        );
    }
    text
}
