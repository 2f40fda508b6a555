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
}

/// The definition of one flat parameter. It is one row of `TABLE`.
pub(crate) struct ParamSpec {
    pub name: &'static str,
    /// The field of `Groups` that holds the parameter.
    group: &'static str,
    pub rule: Rule,
    pub usage: Usage,
    #[cfg_attr(not(feature = "ros"), expect(dead_code))]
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

    /// Whether Nav2 has this parameter on the node of the global costmap.
    #[cfg(feature = "ros")]
    pub fn is_on_costmap_node(&self) -> bool {
        ["robot_shape", "costs", "area", "layers", "frames"].contains(&self.group)
            || ["map_topic", "publish_frequency", "use_sim_time"].contains(&self.name)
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
            "The robot's radius in metres, unless footprint is set.";
        footprint: Footprint = Footprint::default(), Rule::Polygon, LIVE.for_safety(),
            "The robot's polygon in metres. The motion_model round uses only its inscribed circle.";
        footprint_padding: f64 = 0.01, Rule::Number(0.0, 10.0), LIVE.for_safety(),
            "A margin around the robot, in metres.";
    }

    /// How occupancy becomes cost bytes.
    CostSettings at costs {
        inflation_radius: f64 = 0.55, Rule::Number(0.0, 20.0), LIVE,
            "How far from an obstacle cells carry a cost, in metres.";
        cost_scaling_factor: f64 = 3.0, Rule::Number(0.0, 100.0), LIVE,
            "How quickly that cost falls with distance, per metre.";
        lethal_cost_threshold: usize = 65, Rule::Integer(1, 100), LIVE.for_safety(),
            "The lowest occupancy that counts as an obstacle.";
        track_unknown_space: bool = true, Rule::Bool, LIVE.for_safety(),
            "If false, unknown cells count as free.";
        trinary_costmap: bool = true, Rule::Bool, LIVE,
            "If false, an occupancy below the threshold becomes a cost instead of free space.";
        inflate_unknown: bool = false, Rule::Bool, LIVE,
            "If true, unknown cells near an obstacle get inflation costs, and so become passable.";
        inflate_around_unknown: bool = false, Rule::Bool, LIVE.for_safety(),
            "If true, unknown cells are treated as obstacles.";
        inflate_keepout: bool = true, Rule::Bool, LIVE,
            "If false, the zones of a mask topic keep out only the robot's centre.";
    }

    /// The moves on the grid, and what they cost.
    TravelSettings at planner.travel {
        cost_travel_multiplier: f64 = 2.0, Rule::Number(0.0, 100.0), LIVE,
            "The weight of cell costs against length. Higher keeps farther from obstacles.";
        allow_unknown: bool = true, Rule::Bool, LIVE.for_safety(),
            "Whether a path may cross unknown cells, at the highest cost.";
        connectivity: usize = 8, Rule::Either(4, 8), LIVE,
            "The number of neighbours that a cell has.";
    }

    /// Where a search may start and end, and how it runs.
    SearchSettings at planner.search {
        heuristic: Heuristic = Heuristic::Euclidean, Heuristic::RULE, LIVE,
            "The search's estimate of the cost to go. With landmarks, it is at least octile.";
        tolerance: f64 = 0.25, Rule::Number(0.0, 100.0), LIVE,
            "How far from a blocked or unreachable goal the path may end, in metres.";
        square_tolerance: bool = false, Rule::Bool, LIVE,
            "If true, tolerance is a square around the goal, as in NavFn, instead of a circle.";
        max_escape_distance: f64 = 0.5, Rule::Number(0.0, 10.0), LIVE,
            "How far a path may run through blocked cells at its start, in metres.";
        max_planning_time: f64 = 2.0, Rule::Number(0.0, 3600.0), LIVE,
            "Seconds after which a search gives up. 0 is no limit.";
    }

    /// How cells become poses.
    PathSettings at planner.path {
        smooth: bool = true, Rule::Bool, LIVE,
            "If false, the path goes from cell to cell without smoothing.";
        use_final_approach_orientation: bool = false, Rule::Bool, LIVE,
            "If true, the last pose has the heading of the approach instead of the goal's.";
    }

    /// How the robot steers.
    SteeringSettings at planner.steering {
        motion_model: MotionModel = MotionModel::Round, MotionModel::RULE, LIVE.for_safety(),
            "How the robot moves. Every model except round plans for the whole footprint.";
        minimum_turning_radius: f64 = 0.4, Rule::Number(0.0, 100.0), LIVE.for_safety(),
            "The tightest turn of an ackermann robot, in metres at the origin of robot_base_frame.";
        allow_reverse: bool = false, Rule::Bool, LIVE,
            "Whether a differential or ackermann robot may drive backwards.";
        goal_heading_mode: HeadingMode = HeadingMode::Default, HeadingMode::RULE, LIVE,
            "Whether a path ends with the goal's heading, with that or its opposite, or with any.";
        reverse_penalty: f64 = 1.5, Rule::Number(1.0, 100.0), LIVE,
            "How many times as much it costs to drive backwards as forwards.";
        non_straight_penalty: f64 = 1.05, Rule::Number(1.0, 100.0), LIVE,
            "How many times as much it costs to drive the tightest curve as a straight line.";
        change_penalty: f64 = 0.0, Rule::Number(0.0, 100.0), LIVE,
            "The cost of starting a curve, in tenths of a metre.";
        cusp_penalty: f64 = 0.5, Rule::Number(0.0, 100.0), LIVE,
            "The cost of changing between forwards and reverse, or of stopping to turn, in metres.";
        rotation_penalty: f64 = 5.0, Rule::Number(0.0, 1000.0), LIVE,
            "The cost of a sixteenth of a turn on the spot, in twentieths of a metre.";
    }

    /// The landmark tables.
    LandmarkSettings at landmarks {
        landmarks: usize = 16, Rule::Integer(0, 32), LIVE,
            "The number of distance tables that speed up the search. 0 turns them off.";
        landmark_memory_mb: usize = 256, Rule::Integer(0, 65536), LIVE,
            "The most memory for those tables, in MiB. A large map gets fewer of them.";
    }

    /// When a path is kept, and when a goal is reached.
    NavigationSettings at navigation {
        replan_margin: f64 = 0.05, Rule::Number(0.0, 1.0), LIVE,
            "The fraction by which a new path must be cheaper to replace a valid one.";
        max_path_deviation: f64 = 0.5, Rule::Number(0.0, 100.0), LIVE,
            "How far the robot may stray from its path before it gets a new one, in metres.";
        xy_goal_tolerance: f64 = 0.25, Rule::Number(0.0, 100.0), LIVE,
            "The robot has arrived when it is this near to the end of its path, in metres.";
        yaw_goal_tolerance: f64 = 0.25, Rule::Number(0.0, 7.0), LIVE,
            "How far its heading may be off on arrival, in radians. A round robot ignores this.";
    }

    /// The frames of TF, and how long to wait for them.
    FrameSettings at frames {
        global_frame: String = "map".into(), Rule::Name, START_ONLY.for_safety(),
            "The frame of the map and of paths.";
        robot_base_frame: String = "base_link".into(), Rule::Name, START_ONLY.for_safety(),
            "The robot's frame.";
        transform_tolerance: f64 = 0.3, Rule::Number(0.0, 60.0), LIVE,
            "Seconds to wait for a transform.";
        max_pose_age: f64 = 2.0, Rule::Number(0.0, 3600.0), LIVE,
            "The oldest robot pose to plan from, in seconds. 0 is no limit.";
    }

    /// What sensors mark and clear.
    SensorSettings at sensors {
        scan_topics: Vec<String> = vec!["scan".into()], Rule::Names, START_ONLY.for_safety(),
            "The LaserScan topics that mark obstacles.";
        obstacle_min_range: f64 = 0.0, Rule::Number(0.0, 100.0), LIVE.for_safety(),
            "Scan hits nearer than this many metres are not marked.";
        obstacle_max_range: f64 = 2.5, Rule::Number(0.0, 100.0), LIVE.for_safety(),
            "Scan hits farther than this many metres are not marked.";
        raytrace_max_range: f64 = 3.0, Rule::Number(0.0, 100.0), LIVE,
            "How far a beam clears marks, in metres.";
        min_obstacle_height: f64 = 0.0, Rule::Number(-1000.0, 1000.0), LIVE.for_safety(),
            "Scan hits below this height in global_frame are not marked, in metres.";
        max_obstacle_height: f64 = 2.0, Rule::Number(-1000.0, 1000.0), LIVE.for_safety(),
            "Scan hits above this height in global_frame are not marked, in metres.";
        obstacle_lifetime: f64 = 30.0, Rule::Number(0.0, 86400.0), LIVE,
            "Seconds after which a mark that is not seen again may be forgotten. 0 is never.";
    }

    /// What the costmap covers.
    AreaSettings at area {
        allow_outside_map: bool = false, Rule::Bool, LIVE,
            "If true, everything beyond the map's edge counts as unknown space.";
        rolling_window: bool = false, Rule::Bool, START_ONLY,
            "If true, the costmap is a window around the robot, and needs no map.";
        width: f64 = 5.0, Rule::Number(0.01, 100_000.0), LIVE,
            "The width of a rolling window, or of a costmap with no static layer, in metres.";
        height: f64 = 5.0, Rule::Number(0.01, 100_000.0), LIVE,
            "The height of a rolling window, or of a costmap with no static layer, in metres.";
        resolution: f64 = 0.1, Rule::Number(0.001, 1000.0), LIVE,
            "The cell size of a rolling window, or of a costmap with no static layer, in metres.";
        origin_x: f64 = 0.0, Rule::Number(-1e9, 1e9), LIVE,
            "The left edge of a fixed costmap with no static layer, in metres.";
        origin_y: f64 = 0.0, Rule::Number(-1e9, 1e9), LIVE,
            "The bottom edge of a fixed costmap with no static layer, in metres.";
    }

    /// The lists that declare the scopes of the scoped parameters.
    LayerLists at layers {
        observation_sources: NameList = NameList::default(), Rule::Names, START_ONLY.for_safety(),
            "The names of further sensors, each with parameters of its own.";
        plugins: NameList = NameList::default(), Rule::Names, START_ONLY.for_safety(),
            "The names of the layers, as in Nav2. An empty list gives Nav2's three default layers.";
        filters: NameList = NameList::default(), Rule::Names, START_ONLY.for_safety(),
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
        map_topic: String = "map".into(), Rule::Name, START_ONLY,
            "The map's topic. Patches come on the same name followed by _updates.";
        publish_frequency: f64 = 2.0, Rule::Number(0.0, 10.0), LIVE,
            "The highest rate of costmap messages, in hertz. 0 sends none.";
        use_sim_time: bool = false, Rule::Bool, START_ONLY,
            "Whether to take the time from /clock.";
        managed: bool = false, Rule::Bool, START_ONLY,
            "If true, the node waits for Nav2's lifecycle manager, and does not take goal_pose.";
        nav2_params_file: String = String::new(), Rule::Text, START_ONLY.for_safety(),
            "A nav2_params.yaml that supplies the parameters which are not set here.";
        planner_plugins: Vec<String> = vec!["GridBased".into()], Rule::Names, LIVE,
            "The planner ids that actions may ask for, besides GridBased and an empty one.";
        costmap_update_timeout: f64 = 1.0, Rule::Number(0.0, 3600.0), LIVE,
            "Seconds for which an action waits for a map or a sensor.";
        action_server_result_timeout: f64 = 10.0, Rule::Number(0.1, 3600.0), LIVE,
            "Seconds for which an action's result is kept.";
        bond_heartbeat_period: f64 = 0.1, Rule::Number(0.0, 60.0), LIVE,
            "Seconds between heartbeats to the lifecycle manager. 0 sends none.";
    }
}
