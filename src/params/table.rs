//! The parameter table: the one source of names, defaults, ranges and descriptions.

use super::footprint::Footprint;
use super::value::{
    FIXED, Field, HeadingMode, Heuristic, LIVE, MotionModel, Rule, Usage, Value, Words,
};

/// The parameters whose names have no dot.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Groups {
    pub(crate) robot_shape: RobotShape,
    pub(crate) costs: CostSettings,
    pub(crate) config: PlannerConfig,
    pub(crate) tables: LandmarkSettings,
    pub(crate) pursuit: NavigationSettings,
    pub(crate) frames: FrameSettings,
    pub(crate) sensing: SensorSettings,
    pub(crate) area: AreaSettings,
    pub(crate) layers: LayerLists,
    pub(crate) node: NodeSettings,
}

/// All that a plan takes besides its costmap. The robot's size is not here: it is the costmap's.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PlannerConfig {
    pub travel: TravelSettings,
    pub search: SearchSettings,
    pub path: PathSettings,
    pub steering: SteeringSettings,
}

/// One row of the table.
pub(crate) struct ParamSpec {
    pub name: &'static str,
    group: &'static str,
    pub rule: Rule,
    pub usage: Usage,
    #[cfg_attr(not(feature = "ros"), expect(dead_code))]
    pub description: &'static str,
    pub get: fn(&Groups) -> Value,
    pub(super) set: fn(&mut Groups, &Value) -> Option<()>,
}

impl ParamSpec {
    /// Whether each planner id has one of its own.
    pub fn is_of_profile(&self) -> bool {
        [
            "TravelSettings",
            "SearchSettings",
            "PathSettings",
            "SteeringSettings",
        ]
        .contains(&self.group)
    }

    /// Whether Nav2 has it on the costmap's node.
    #[cfg(feature = "ros")]
    pub fn is_of_costmap(&self) -> bool {
        let shared = ["map_topic", "publish_frequency", "use_sim_time"];
        [
            "Body",
            "CostSettings",
            "AreaSettings",
            "LayerLists",
            "FrameSettings",
        ]
        .contains(&self.group)
            || shared.contains(&self.name)
    }
}

/// Makes a struct of each group, and a row of `TABLE` of each field.
macro_rules! parameters {
    ($(#[$doc:meta] $group:ident at $($place:ident).+ {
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
                fn of(params: &Groups) -> &Self {
                    &params.$($place).+
                }

                fn of_mut(params: &mut Groups) -> &mut Self {
                    &mut params.$($place).+
                }
            }
        )*

        pub(crate) const TABLE: &[ParamSpec] = &[$($(ParamSpec {
            name: stringify!($name),
            group: stringify!($group),
            rule: $rule,
            usage: $usage,
            description: $description,
            get: |params| $group::of(params).$name.to_value(),
            set: |params, value| Field::from_value(value).map(|value| $group::of_mut(params).$name = value),
        },)*)*];
    };
}

parameters! {
    /// The robot's shape.
    RobotShape at robot_shape {
        robot_radius: f64 = 0.22, Rule::Between(0.0, 10.0), LIVE.for_safety(),
            "The robot's radius in metres, unless footprint is set.";
        footprint: Footprint = Footprint::default(), Rule::Polygon, LIVE.for_safety(),
            "The robot's outline in metres. A round motion_model uses its inscribed circle.";
        footprint_padding: f64 = 0.01, Rule::Between(0.0, 10.0), LIVE.for_safety(),
            "Metres added to the robot's radius.";
    }

    /// How occupancy becomes cost bytes.
    CostSettings at costs {
        inflation_radius: f64 = 0.55, Rule::Between(0.0, 20.0), LIVE,
            "How far from an obstacle cells carry a cost, in metres.";
        cost_scaling_factor: f64 = 3.0, Rule::Between(0.0, 100.0), LIVE,
            "How quickly that cost falls with distance, per metre.";
        lethal_cost_threshold: usize = 65, Rule::Whole(1, 100), LIVE.for_safety(),
            "The least occupancy that counts as an obstacle.";
        track_unknown_space: bool = true, Rule::Flag, LIVE.for_safety(),
            "False reads unknown cells as free.";
        trinary_costmap: bool = true, Rule::Flag, LIVE,
            "False reads occupancy below the threshold as a cost, and not as free.";
        inflate_unknown: bool = false, Rule::Flag, LIVE,
            "True gives unknown cells near an obstacle its cost, which makes them passable.";
        inflate_around_unknown: bool = false, Rule::Flag, LIVE.for_safety(),
            "True makes unknown cells obstacles.";
        inflate_keepout: bool = true, Rule::Flag, LIVE,
            "False keeps only the robot's centre out of the zones of a mask topic.";
    }

    /// What moves there are, and what they cost.
    TravelSettings at config.travel {
        cost_travel_multiplier: f64 = 2.0, Rule::Between(0.0, 100.0), LIVE,
            "The weight of cell costs against length. Higher keeps farther from obstacles.";
        allow_unknown: bool = true, Rule::Flag, LIVE.for_safety(),
            "Whether a path may cross unknown cells, at the highest price.";
        connectivity: usize = 8, Rule::Either(4, 8), LIVE,
            "The number of neighbours that a cell has.";
    }

    /// Where a search may start and end, and how it runs.
    SearchSettings at config.search {
        heuristic: Heuristic = Heuristic::Euclidean, Heuristic::RULE, LIVE,
            "The search's estimate of the cost to go. Tables raise it to octile or more.";
        tolerance: f64 = 0.25, Rule::Between(0.0, 100.0), LIVE,
            "How far from a blocked or unreachable goal the path may end, in metres.";
        square_tolerance: bool = false, Rule::Flag, LIVE,
            "True makes tolerance reach that far along each axis, as NavFn's does.";
        max_escape_distance: f64 = 0.5, Rule::Between(0.0, 10.0), LIVE,
            "How far a path may run through blocked cells at its start, in metres.";
        max_planning_time: f64 = 2.0, Rule::Between(0.0, 3600.0), LIVE,
            "Seconds after which a search gives up. 0 is no limit.";
    }

    /// How cells become poses.
    PathSettings at config.path {
        smooth: bool = true, Rule::Flag, LIVE,
            "False gives the path from cell to cell.";
        use_final_approach_orientation: bool = false, Rule::Flag, LIVE,
            "True gives the last pose the heading of the approach, not the goal's.";
    }

    /// How a robot with a shape moves.
    SteeringSettings at config.steering {
        motion_model: MotionModel = MotionModel::Round, MotionModel::RULE, LIVE.for_safety(),
            "How the robot moves. All but round plan for the whole outline.";
        minimum_turning_radius: f64 = 0.4, Rule::Between(0.0, 100.0), LIVE.for_safety(),
            "The tightest turn of an ackermann robot, in metres at the origin of robot_base_frame.";
        allow_reverse: bool = false, Rule::Flag, LIVE,
            "Whether a differential or ackermann robot may drive backwards.";
        goal_heading_mode: HeadingMode = HeadingMode::Default, HeadingMode::RULE, LIVE,
            "Whether a path ends with the goal's heading, with that or its opposite, or with any.";
        reverse_penalty: f64 = 1.5, Rule::Between(1.0, 100.0), LIVE,
            "What a metre in reverse costs, over one forwards.";
        non_straight_penalty: f64 = 1.05, Rule::Between(1.0, 100.0), LIVE,
            "What a metre of the tightest curve costs, over a straight one.";
        change_penalty: f64 = 0.0, Rule::Between(0.0, 100.0), LIVE,
            "The cost of starting a curve, in tenths of a metre.";
        cusp_penalty: f64 = 0.5, Rule::Between(0.0, 100.0), LIVE,
            "The cost of changing between forwards and reverse, or of stopping to turn, in metres.";
        rotation_penalty: f64 = 5.0, Rule::Between(0.0, 1000.0), LIVE,
            "The cost of a sixteenth of a turn on the spot, in twentieths of a metre.";
    }

    /// The landmark tables.
    LandmarkSettings at tables {
        landmarks: usize = 16, Rule::Whole(0, 32), LIVE,
            "The number of distance tables that speed up the search. 0 turns them off.";
        landmark_memory_mb: usize = 256, Rule::Whole(0, 65536), LIVE,
            "The most memory for those tables, in MiB. A large map gets fewer of them.";
    }

    /// When a route is kept, and when a goal is reached.
    NavigationSettings at pursuit {
        replan_margin: f64 = 0.05, Rule::Between(0.0, 1.0), LIVE,
            "The share by which a new route must be cheaper to replace a valid one.";
        max_path_deviation: f64 = 0.5, Rule::Between(0.0, 100.0), LIVE,
            "How far the robot may stray from its route before it gets a new one, in metres.";
        xy_goal_tolerance: f64 = 0.25, Rule::Between(0.0, 100.0), LIVE,
            "How near the end of its path the robot has arrived, in metres.";
        yaw_goal_tolerance: f64 = 0.25, Rule::Between(0.0, 7.0), LIVE,
            "The same for its heading, in radians. A round robot arrives with any.";
    }

    /// TF.
    FrameSettings at frames {
        global_frame: String = "map".into(), Rule::Name, FIXED.for_safety(),
            "The frame of the map and of paths.";
        robot_base_frame: String = "base_link".into(), Rule::Name, FIXED.for_safety(),
            "The robot's frame.";
        transform_tolerance: f64 = 0.3, Rule::Between(0.0, 60.0), LIVE,
            "Seconds to wait for a transform.";
        max_pose_age: f64 = 2.0, Rule::Between(0.0, 3600.0), LIVE,
            "The oldest robot pose to plan from, in seconds. 0 is no limit.";
    }

    /// What sensors mark and clear.
    SensorSettings at sensing {
        scan_topics: Vec<String> = vec!["scan".into()], Rule::Names, FIXED.for_safety(),
            "The LaserScan topics that mark obstacles.";
        obstacle_min_range: f64 = 0.0, Rule::Between(0.0, 100.0), LIVE.for_safety(),
            "Scan hits nearer than this many metres are not marked.";
        obstacle_max_range: f64 = 2.5, Rule::Between(0.0, 100.0), LIVE.for_safety(),
            "Scan hits farther than this many metres are not marked.";
        raytrace_max_range: f64 = 3.0, Rule::Between(0.0, 100.0), LIVE,
            "How far a beam clears marks, in metres.";
        min_obstacle_height: f64 = 0.0, Rule::Between(-1000.0, 1000.0), LIVE.for_safety(),
            "Scan hits below this height in global_frame are not marked, in metres.";
        max_obstacle_height: f64 = 2.0, Rule::Between(-1000.0, 1000.0), LIVE.for_safety(),
            "Scan hits above this height in global_frame are not marked, in metres.";
        obstacle_lifetime: f64 = 30.0, Rule::Between(0.0, 86400.0), LIVE,
            "Seconds that a mark lasts unseen, unless a goal needs it. 0 is for ever.";
    }

    /// What the costmap covers.
    AreaSettings at area {
        allow_outside_map: bool = false, Rule::Flag, LIVE,
            "True reads all beyond the map's edge as unknown.";
        rolling_window: bool = false, Rule::Flag, FIXED,
            "True makes the costmap a window round the robot, which needs no map.";
        width: f64 = 5.0, Rule::Between(0.01, 100_000.0), LIVE,
            "The width of that window, or of a costmap with no static layer, in metres.";
        height: f64 = 5.0, Rule::Between(0.01, 100_000.0), LIVE,
            "Its height in metres.";
        resolution: f64 = 0.1, Rule::Between(0.001, 1000.0), LIVE,
            "The side of its cells in metres.";
        origin_x: f64 = 0.0, Rule::Between(-1e9, 1e9), LIVE,
            "Its left edge, if it does not roll.";
        origin_y: f64 = 0.0, Rule::Between(-1e9, 1e9), LIVE,
            "Its bottom edge, if it does not roll.";
    }

    /// The names that parameters with a dot start with.
    LayerLists at layers {
        observation_sources: Words = Words::default(), Rule::Names, FIXED.for_safety(),
            "The names of further sensors, each with parameters of its own.";
        plugins: Words = Words::default(), Rule::Names, FIXED.for_safety(),
            "The names of the layers, as in Nav2. None gives a static, an obstacle and an inflation layer.";
        filters: Words = Words::default(), Rule::Names, FIXED.for_safety(),
            "The names of the keepout, speed and binary filters, as in Nav2.";
    }

    /// The node's files, topics and place in Nav2.
    NodeSettings at node {
        map_file: String = String::new(), Rule::Text, LIVE,
            "A map file to load and publish, with no map server.";
        keepout_file: String = String::new(), Rule::Text, LIVE.for_safety(),
            "A map file whose obstacles are keepout zones.";
        zones_file: String = String::new(), Rule::Text, LIVE.for_safety(),
            "A YAML file of one-way, cost and keepout zones.";
        map_topic: String = "map".into(), Rule::Name, FIXED,
            "The map's topic. Patches come on the same name followed by _updates.";
        publish_frequency: f64 = 2.0, Rule::Between(0.0, 10.0), LIVE,
            "The highest rate of costmap messages, in hertz. 0 sends none.";
        use_sim_time: bool = false, Rule::Flag, FIXED,
            "Whether to take the time from /clock.";
        managed: bool = false, Rule::Flag, FIXED,
            "True waits for Nav2's lifecycle manager, and leaves goal_pose to the navigator.";
        nav2_params_file: String = String::new(), Rule::Text, FIXED.for_safety(),
            "A nav2_params.yaml that supplies the parameters which are not set here.";
        planner_plugins: Vec<String> = vec!["GridBased".into()], Rule::Names, LIVE,
            "The planner ids that actions may ask for, besides GridBased and an empty one.";
        costmap_update_timeout: f64 = 1.0, Rule::Between(0.0, 3600.0), LIVE,
            "Seconds for which an action waits for a map or a sensor.";
        action_server_result_timeout: f64 = 10.0, Rule::Between(0.1, 3600.0), LIVE,
            "Seconds for which an action's result is kept.";
        bond_heartbeat_period: f64 = 0.1, Rule::Between(0.0, 60.0), LIVE,
            "Seconds between heartbeats to the lifecycle manager. 0 sends none.";
    }
}
