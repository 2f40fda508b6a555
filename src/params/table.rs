//! The parameter table: the one source of names, defaults, ranges and descriptions.

use super::field::{Field, HeadingMode, Heuristic, MotionModel, NameList};
use super::footprint::Footprint;
use super::rule::{LIVE, Rule, START_ONLY, Usage};
use super::value::Value;

/// The values of the flat parameters, in typed groups.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Groups {
    pub robot_shape: RobotShape,
    pub costs: CostSettings,
    pub planner: PlannerConfig,
    pub landmarks: LandmarkSettings,
    pub navigation: NavigationSettings,
    pub frames: FrameSettings,
    pub sensors: SensorSettings,
    pub area: AreaSettings,
    pub layers: LayerLists,
    pub node: NodeSettings,
}

/// The settings of a plan. The robot's size is not among them, because it belongs to the costmap.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PlannerConfig {
    pub travel: TravelSettings,
    pub search: SearchSettings,
    pub path: PathSettings,
    pub steering: SteeringSettings,
    /// Whether a footprint keeps farther from obstacles than usual. This is not a parameter: the
    /// planner sets it where a controller could not follow the usual path.
    pub keeps_extra_clearance: bool,
    /// A search over poses gives up after this many expansions at the latest. This is not a
    /// parameter either: the planner sets it for a search whose result it can do without.
    pub max_expansions: Option<u64>,
}

/// The definition of one flat parameter. It is one row of `TABLE`.
pub(crate) struct ParamSpec {
    pub name: &'static str,
    /// The field of `Groups` that holds the parameter.
    group: &'static str,
    pub rule: Rule,
    pub usage: Usage,
    pub description: &'static str,
    pub get: fn(&Groups) -> Value,
    /// Returns `None` and changes nothing if the value has the wrong type.
    pub(super) set: fn(&mut Groups, &Value) -> Option<()>,
}

impl ParamSpec {
    pub fn named(name: &str) -> Option<&'static Self> {
        TABLE.iter().find(|spec| spec.name == name)
    }

    pub(super) fn most_similar_name(name: &str) -> &'static str {
        let similarity = |known: &str| strsim::sorensen_dice(name, known);
        let known_names = TABLE.iter().map(|spec| spec.name);
        known_names
            .max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
            .unwrap_or_default()
    }

    /// Whether each planner id can have a value of its own, as in `GridBased.tolerance`.
    pub fn is_per_planner_id(&self) -> bool {
        self.group == "planner"
    }

    /// The parameters of the Nav2 plugin. Nav2's costmap and server take the place of all others.
    pub fn of_plugin() -> impl Iterator<Item = &'static Self> {
        TABLE.iter().filter(|spec| {
            ["planner", "landmarks", "navigation"].contains(&spec.group)
                || ["keepout_file", "zones_file"].contains(&spec.name)
        })
    }

    /// Whether Nav2 has this parameter on the node of the global costmap.
    #[cfg(feature = "ros")]
    pub fn is_on_costmap_node(&self) -> bool {
        ["robot_shape", "costs", "area", "layers", "frames"].contains(&self.group)
            || [
                "map_topic",
                "publish_frequency",
                "always_send_full_costmap",
                "use_sim_time",
            ]
            .contains(&self.name)
    }
}

/// Defines a struct for each group, and a row of `TABLE` for each of its fields. A group is written
/// as `StructName at path.in.Groups { ... }`, and a parameter as
/// `name: type = default, rule, usage, description;`.
macro_rules! parameters {
    ($(#[$doc:meta] $group:ident at $field:ident $(.$subfield:ident)? {
        $($name:ident: $type:ty = $default:expr, $rule:expr, $usage:expr, $description:literal;)*
    })*) => {
        $(
            #[$doc]
            #[derive(Clone, Debug, PartialEq)]
            pub(crate) struct $group {
                $(pub $name: $type,)*
            }

            impl Default for $group {
                fn default() -> Self {
                    Self { $($name: $default,)* }
                }
            }

            impl $group {
                fn of(groups: &Groups) -> &Self {
                    &groups.$field$(.$subfield)?
                }

                fn of_mut(groups: &mut Groups) -> &mut Self {
                    &mut groups.$field$(.$subfield)?
                }
            }
        )*

        pub(crate) const TABLE: &[ParamSpec] = &[$($(ParamSpec {
            name: stringify!($name),
            group: stringify!($field),
            rule: $rule,
            usage: $usage,
            description: $description,
            get: |groups| $group::of(groups).$name.to_value(),
            set: |groups, value| {
                $group::of_mut(groups).$name = Field::from_value(value)?;
                Some(())
            },
        },)*)*];
    };
}

parameters! {
    /// The robot's shape.
    RobotShape at robot_shape {
        robot_radius: f64 = 0.22, Rule::Number(0.0, 10.0), LIVE.for_safety(),
            "The radius of the robot, in metres. It is not used if footprint is set.";
        footprint: Footprint = Footprint::default(), Rule::Polygon, LIVE.for_safety(),
            "The corners of the robot, in metres. No path lets them touch an obstacle.";
        footprint_padding: f64 = 0.01, Rule::Number(0.0, 10.0), LIVE.for_safety(),
            "A margin that is added around the radius or the footprint, in metres.";
    }

    /// How occupancy becomes cost bytes.
    CostSettings at costs {
        inflation_radius: f64 = 0.55, Rule::Number(0.0, 20.0), LIVE,
            "Cells within this distance of an obstacle have a cost, in metres. The default grows \
             with the robot.";
        cost_scaling_factor: f64 = 3.0, Rule::Number(0.0, 100.0), LIVE,
            "How quickly the cost falls with the distance from an obstacle, per metre.";
        lethal_cost_threshold: usize = 65, Rule::Integer(1, 100), LIVE.for_safety(),
            "A map cell with this occupancy or more is an obstacle.";
        track_unknown_space: bool = true, Rule::Bool, LIVE.for_safety(),
            "If false, unknown cells are treated as free.";
        trinary_costmap: bool = true, Rule::Bool, LIVE,
            "If true, occupancy below lethal_cost_threshold is free space. If false, it becomes a \
             cost.";
        inflate_unknown: bool = false, Rule::Bool, LIVE,
            "If true, unknown cells near an obstacle get the inflation cost, which makes them \
             passable.";
        inflate_around_unknown: bool = false, Rule::Bool, LIVE.for_safety(),
            "If true, unknown cells are treated as obstacles.";
        inflate_keepout: bool = true, Rule::Bool, LIVE,
            "If false, keepout zones from a mask topic are not inflated, so only the robot's \
             centre stays out of them.";
    }

    /// The moves on the grid, and what they cost.
    TravelSettings at planner.travel {
        cost_travel_multiplier: f64 = 2.0, Rule::Number(0.0, 100.0), LIVE,
            "How much the cost of cells counts, compared with path length. A higher value keeps \
             paths farther from obstacles.";
        allow_unknown: bool = true, Rule::Bool, LIVE.for_safety(),
            "Whether a path may cross unknown cells. They have the highest cost of any passable \
             cell.";
        connectivity: usize = 8, Rule::Either(4, 8), LIVE,
            "The number of neighbours that the search can step to from a cell.";
    }

    /// Where a search may start and end, and how it runs.
    SearchSettings at planner.search {
        heuristic: Heuristic = Heuristic::Euclidean, Heuristic::RULE, LIVE,
            "How the search estimates the remaining cost. With landmark tables, the estimate is at \
             least the octile distance.";
        tolerance: f64 = 0.25, Rule::Number(0.0, 100.0), LIVE,
            "If the goal is blocked or unreachable, the path may end this far from it, in metres.";
        square_tolerance: bool = false, Rule::Bool, LIVE,
            "If true, tolerance applies along each axis separately, as in NavFn.";
        prefer_mapped_routes: bool = true, Rule::Bool, LIVE,
            "If true, a path crosses more than 1 m of unknown cells only if no mapped route exists, \
             or while the map keeps changing.";
        max_escape_distance: f64 = 0.5, Rule::Number(0.0, 10.0), LIVE,
            "If the robot starts in blocked cells, the path may run this far through them, in \
             metres.";
        max_planning_time: f64 = 2.0, Rule::Number(0.0, 3600.0), LIVE,
            "A search gives up after this many seconds. 0 means no limit.";
    }

    /// How cells become poses.
    PathSettings at planner.path {
        smooth: bool = true, Rule::Bool, LIVE,
            "If false, the path is not smoothed, and runs from cell to cell.";
        use_final_approach_orientation: bool = false, Rule::Bool, LIVE,
            "If true, the last pose faces in the direction of approach, and not in that of the \
             goal.";
        final_approach_distance: f64 = 0.0, Rule::Number(-100.0, 100.0), LIVE.for_safety(),
            "The path ends with a straight of this many metres along the goal's heading. A \
             negative value backs in.";
    }

    /// How the robot steers.
    SteeringSettings at planner.steering {
        motion_model: MotionModel = MotionModel::Round, MotionModel::RULE, LIVE.for_safety(),
            "How the robot moves. Under round it turns on the spot, and arrives with any heading.";
        minimum_turning_radius: f64 = 0.0, Rule::Number(0.0, 100.0), LIVE.for_safety(),
            "The radius of the tightest turn of an ackermann robot, in metres, measured at the \
             origin of robot_base_frame. Such a robot must set it.";
        allow_reverse: bool = false, Rule::Bool, LIVE,
            "Whether a robot with a footprint may drive backwards wherever that is cheaper.";
        reverse_as_last_resort: bool = false, Rule::Bool, LIVE,
            "If true, a robot with a footprint and motion_model round drives backwards where no \
             other path exists.";
        goal_heading_mode: HeadingMode = HeadingMode::Default, HeadingMode::RULE, LIVE,
            "The heading at the end of a path. default is the goal's heading, bidirectional also \
             allows its opposite, and all_direction allows any.";
        reverse_penalty: f64 = 1.5, Rule::Number(1.0, 100.0), LIVE,
            "Driving in reverse costs this many times as much as driving forwards.";
        non_straight_penalty: f64 = 1.05, Rule::Number(1.0, 100.0), LIVE,
            "Driving the tightest curve costs this many times as much as driving straight.";
        change_penalty: f64 = 0.0, Rule::Number(0.0, 100.0), LIVE,
            "The cost of starting a curve. A value of 1 costs as much as 0.1 m of path.";
        cusp_penalty: f64 = 0.5, Rule::Number(0.0, 100.0), LIVE,
            "The cost of changing between forwards and reverse, or of stopping to turn. A value of \
             1 costs as much as 1 m of path.";
        rotation_penalty: f64 = 5.0, Rule::Number(0.0, 1000.0), LIVE,
            "The cost of turning on the spot by 22.5 degrees. A value of 1 costs as much as 0.05 m \
             of path.";
    }

    /// The landmark tables.
    LandmarkSettings at landmarks {
        landmarks: usize = 16, Rule::Integer(0, 32), LIVE,
            "The number of landmark tables, which speed up the search. 0 turns them off.";
        landmark_memory_mb: usize = 256, Rule::Integer(0, 65536), LIVE,
            "The memory limit for the landmark tables, in MiB. A large map gets fewer tables.";
    }

    /// When a path is kept, and when a goal is reached.
    NavigationSettings at navigation {
        replan_margin: f64 = 0.05, Rule::Number(0.0, 1.0), LIVE,
            "A new path replaces a valid one only if it is cheaper by this fraction.";
        max_path_deviation: f64 = 0.5, Rule::Number(0.0, 100.0), LIVE,
            "The robot gets a new path when it is farther than this from its current path, in \
             metres.";
        xy_goal_tolerance: f64 = 0.25, Rule::Number(0.0, 100.0), LIVE,
            "The robot has arrived when it is this close to the end of its path, in metres.";
        yaw_goal_tolerance: f64 = 0.25, Rule::Number(0.0, 7.0), LIVE,
            "To arrive, the robot's heading must also be this close to the final heading, in \
             radians. This does not apply if motion_model is round.";
    }

    /// The frames of TF, and how long to wait for them.
    FrameSettings at frames {
        global_frame: String = "map".into(), Rule::Name, START_ONLY.for_safety(),
            "The TF frame of the map and of paths.";
        robot_base_frame: String = "base_link".into(), Rule::Name, START_ONLY.for_safety(),
            "The TF frame of the robot.";
        transform_tolerance: f64 = 0.3, Rule::Number(0.0, 60.0), LIVE,
            "How long to wait for a transform, in seconds.";
        max_pose_age: f64 = 2.0, Rule::Number(0.0, 3600.0), LIVE,
            "The node does not plan from a robot pose that is older than this, in seconds. 0 means \
             no limit.";
    }

    /// What sensors mark and clear.
    SensorSettings at sensors {
        scan_topics: Vec<String> = vec!["scan".into()], Rule::Names, START_ONLY.for_safety(),
            "The LaserScan topics that mark and clear obstacles.";
        obstacle_min_range: f64 = 0.0, Rule::Number(0.0, 100.0), LIVE.for_safety(),
            "Points that are closer to the sensor than this are not marked, in metres.";
        obstacle_max_range: f64 = 2.5, Rule::Number(0.0, 100.0), LIVE.for_safety(),
            "Points that are farther from the sensor than this are not marked, in metres. The \
             default grows with the robot.";
        raytrace_max_range: f64 = 3.0, Rule::Number(0.0, 100.0), LIVE,
            "A ray clears marks up to this distance from the sensor, in metres. The default grows \
             with the robot.";
        min_obstacle_height: f64 = 0.0, Rule::Number(-1000.0, 1000.0), LIVE.for_safety(),
            "Points that are lower than this above the floor are not marked, in metres.";
        max_obstacle_height: f64 = 2.0, Rule::Number(-1000.0, 1000.0), LIVE.for_safety(),
            "Points that are higher than this above the floor are not marked, in metres.";
        obstacle_lifetime: f64 = 30.0, Rule::Number(0.0, 86400.0), LIVE,
            "A mark expires when no sensor has seen it for this many seconds, but not while the \
             robot is driving to a goal. 0 means never.";
    }

    /// What the costmap covers.
    AreaSettings at area {
        allow_outside_map: bool = false, Rule::Bool, LIVE,
            "If true, everything beyond the edge of the map is treated as unknown space.";
        rolling_window: bool = false, Rule::Bool, START_ONLY,
            "If true, the costmap is a window that moves with the robot, and no map is needed. It \
             is ignored without ROS.";
        width: f64 = 5.0, Rule::Number(0.01, 100_000.0), LIVE,
            "The width of a rolling window, or of a costmap that has no static layer, in metres.";
        height: f64 = 5.0, Rule::Number(0.01, 100_000.0), LIVE,
            "The height of a rolling window, or of a costmap that has no static layer, in metres.";
        resolution: f64 = 0.1, Rule::Number(0.001, 1000.0), LIVE,
            "The cell size of a rolling window, or of a costmap that has no static layer, in \
             metres.";
        origin_x: f64 = 0.0, Rule::Number(-1e9, 1e9), LIVE,
            "The left edge of a costmap that has no static layer and does not roll, in metres.";
        origin_y: f64 = 0.0, Rule::Number(-1e9, 1e9), LIVE,
            "The bottom edge of a costmap that has no static layer and does not roll, in metres.";
    }

    /// The lists that declare the scopes of the scoped parameters.
    LayerLists at layers {
        observation_sources: NameList = NameList::default(), Rule::Names, START_ONLY.for_safety(),
            "The names of further sensors. Each name has parameters of its own.";
        plugins: NameList = NameList::default(), Rule::Names, START_ONLY.for_safety(),
            "The names of the costmap layers, as in Nav2. If it is empty, the costmap has a \
             static, an obstacle and an inflation layer.";
        filters: NameList = NameList::default(), Rule::Names, START_ONLY.for_safety(),
            "The names of the keepout, speed and binary filters, as in Nav2.";
    }

    /// The node's files, topics and place in Nav2.
    NodeSettings at node {
        map_file: String = String::new(), Rule::Text, LIVE,
            "A map file that the node loads and publishes, so that no map server is needed.";
        keepout_file: String = String::new(), Rule::Text, LIVE.for_safety(),
            "A map file in which every obstacle is a keepout zone.";
        zones_file: String = String::new(), Rule::Text, LIVE.for_safety(),
            "A YAML file that defines one-way, cost and keepout zones.";
        incident_dir: String = "astar_planner_incidents".into(), Rule::Text, LIVE,
            "The folder for incidents, from which a plan can be repeated with no ROS. A relative \
             path starts in ROS's log directory. If it is empty, none are saved.";
        map_topic: String = "map".into(), Rule::Name, START_ONLY,
            "The topic of the map. Partial updates arrive on the same name followed by _updates.";
        publish_frequency: f64 = 2.0, Rule::Number(0.0, 10.0), LIVE,
            "The highest rate at which the costmap is published, in hertz. 0 turns publishing off.";
        always_send_full_costmap: bool = false, Rule::Bool, LIVE,
            "If true, the whole costmap is published at publish_frequency, even if it has not \
             changed.";
        use_sim_time: bool = false, Rule::Bool, START_ONLY,
            "Whether to take the time from /clock.";
        managed: bool = false, Rule::Bool, START_ONLY,
            "If true, the node waits for Nav2's lifecycle manager, and leaves goal_pose to Nav2's \
             navigator.";
        nav2_params_file: String = String::new(), Rule::Text, START_ONLY.for_safety(),
            "A nav2_params.yaml file. It supplies the parameters that you have not set on this \
             node.";
        planner_plugins: Vec<String> = vec!["GridBased".into()], Rule::Names, LIVE,
            "The planner ids that an action may ask for. GridBased and the empty id are always \
             accepted.";
        costmap_update_timeout: f64 = 1.0, Rule::Number(0.0, 3600.0), LIVE,
            "How long an action waits for a map or a sensor, in seconds.";
        action_server_result_timeout: f64 = 10.0, Rule::Number(0.1, 3600.0), LIVE,
            "How long the result of an action is kept, in seconds.";
        bond_heartbeat_period: f64 = 0.1, Rule::Number(0.0, 60.0), LIVE,
            "The time between heartbeats to the lifecycle manager, in seconds. 0 turns them off.";
    }
}
