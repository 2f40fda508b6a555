//! The parameter table: the one source of names, defaults, ranges and descriptions.

mod footprint;
mod value;

pub(crate) use footprint::Footprint;
use value::Field;
pub use value::Value;
pub(crate) use value::{Heuristic, Rule};

/// One row of the table.
pub(crate) struct Spec {
    pub name: &'static str,
    pub rule: Rule,
    /// Whether a running node accepts a new value.
    #[cfg_attr(not(feature = "ros"), expect(dead_code))]
    pub live: bool,
    #[cfg_attr(not(feature = "ros"), expect(dead_code))]
    pub description: &'static str,
    pub get: fn(&Params) -> Value,
    set: fn(&mut Params, &Value) -> Option<()>,
}

macro_rules! parameters {
    ($($name:ident: $type:ty = $default:expr, $rule:expr, $live:expr, $description:literal;)*) => {
        /// Every setting of the planner, by the names in `docs/parameters.md`.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Params {
            $(pub(crate) $name: $type,)*
        }

        impl Default for Params {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        pub(crate) const TABLE: &[Spec] = &[$(Spec {
            name: stringify!($name),
            rule: $rule,
            live: $live,
            description: $description,
            get: |params| params.$name.to_value(),
            set: |params, value| Field::from_value(value).map(|value| params.$name = value),
        },)*];
    };
}

const LIVE: bool = true;
const FIXED: bool = false;

parameters! {
    robot_radius: f64 = 0.22, Rule::Between(0.0, 10.0), LIVE,
        "The robot's radius in metres, unless footprint is set.";
    footprint: Footprint = Footprint::default(), Rule::Polygon, LIVE,
        "The robot's outline in metres. Planning uses its inscribed circle.";
    footprint_padding: f64 = 0.01, Rule::Between(0.0, 10.0), LIVE,
        "Metres added to the robot's radius.";
    inflation_radius: f64 = 0.55, Rule::Between(0.0, 20.0), LIVE,
        "How far from an obstacle cells carry a cost, in metres.";
    cost_scaling_factor: f64 = 3.0, Rule::Between(0.0, 100.0), LIVE,
        "How quickly that cost falls with distance, per metre.";
    lethal_cost_threshold: usize = 65, Rule::Whole(1, 100), LIVE,
        "The least occupancy that counts as an obstacle.";
    track_unknown_space: bool = true, Rule::Flag, LIVE,
        "False reads unknown cells as free.";

    cost_travel_multiplier: f64 = 2.0, Rule::Between(0.0, 100.0), LIVE,
        "The weight of cell costs against length. Higher keeps farther from obstacles.";
    allow_unknown: bool = true, Rule::Flag, LIVE,
        "Whether a path may cross unknown cells, at the highest price.";
    connectivity: usize = 8, Rule::Either(4, 8), LIVE,
        "The number of neighbours that a cell has.";
    heuristic: Heuristic = Heuristic::Euclidean, Rule::Heuristic, LIVE,
        "The search's estimate of the cost to go.";
    landmarks: usize = 32, Rule::Whole(0, 32), LIVE,
        "The number of distance tables that speed up the search. 0 turns them off.";
    landmark_memory_mb: usize = 256, Rule::Whole(0, 65536), LIVE,
        "The most memory for those tables, in MiB. A large map gets fewer of them.";
    tolerance: f64 = 0.25, Rule::Between(0.0, 100.0), LIVE,
        "How far from a blocked or unreachable goal the path may end, in metres.";
    max_escape_distance: f64 = 0.5, Rule::Between(0.0, 10.0), LIVE,
        "How far a path may run through blocked cells at its start, in metres.";
    max_planning_time: f64 = 2.0, Rule::Between(0.0, 3600.0), LIVE,
        "Seconds after which a search gives up. 0 is no limit.";
    smooth: bool = true, Rule::Flag, LIVE,
        "False gives the path from cell to cell.";
    use_final_approach_orientation: bool = false, Rule::Flag, LIVE,
        "True gives the last pose the heading of the approach, not the goal's.";

    replan_margin: f64 = 0.05, Rule::Between(0.0, 1.0), LIVE,
        "The share by which a new route must be cheaper to replace a valid one.";
    max_path_deviation: f64 = 0.5, Rule::Between(0.0, 100.0), LIVE,
        "How far the robot may stray from its route before it gets a new one, in metres.";
    xy_goal_tolerance: f64 = 0.25, Rule::Between(0.0, 100.0), LIVE,
        "How near the end of its path the robot has arrived, in metres.";
    transform_tolerance: f64 = 0.3, Rule::Between(0.0, 60.0), LIVE,
        "Seconds to wait for a transform.";
    max_pose_age: f64 = 2.0, Rule::Between(0.0, 3600.0), LIVE,
        "The oldest robot pose to plan from, in seconds. 0 is no limit.";

    obstacle_min_range: f64 = 0.0, Rule::Between(0.0, 100.0), LIVE,
        "Scan hits nearer than this many metres are not marked.";
    obstacle_max_range: f64 = 2.5, Rule::Between(0.0, 100.0), LIVE,
        "Scan hits farther than this many metres are not marked.";
    raytrace_max_range: f64 = 3.0, Rule::Between(0.0, 100.0), LIVE,
        "How far a beam clears marks, in metres.";
    min_obstacle_height: f64 = 0.0, Rule::Between(-1000.0, 1000.0), LIVE,
        "Scan hits below this height in global_frame are not marked, in metres.";
    max_obstacle_height: f64 = 2.0, Rule::Between(-1000.0, 1000.0), LIVE,
        "Scan hits above this height in global_frame are not marked, in metres.";
    obstacle_lifetime: f64 = 30.0, Rule::Between(0.0, 86400.0), LIVE,
        "Seconds that a mark lasts unseen while its sensor is alive. 0 is for ever.";
    publish_frequency: f64 = 2.0, Rule::Between(0.0, 10.0), LIVE,
        "The highest rate of costmap messages, in hertz. 0 sends none.";

    map_file: String = String::new(), Rule::Text, LIVE,
        "A map file to load and publish, with no map server.";
    keepout_file: String = String::new(), Rule::Text, LIVE,
        "A map file whose obstacles are keepout zones.";
    global_frame: String = "map".into(), Rule::Name, FIXED,
        "The frame of the map and of paths.";
    robot_base_frame: String = "base_link".into(), Rule::Name, FIXED,
        "The robot's frame.";
    map_topic: String = "map".into(), Rule::Name, FIXED,
        "The map's topic. Patches come on the same name followed by _updates.";
    scan_topics: Vec<String> = vec!["scan".into()], Rule::Names, FIXED,
        "The LaserScan topics that mark obstacles.";
    use_sim_time: bool = false, Rule::Flag, FIXED,
        "Whether to take the time from /clock.";

    managed: bool = false, Rule::Flag, FIXED,
        "True waits for Nav2's lifecycle manager, and leaves goal_pose to the navigator.";
    nav2_params_file: String = String::new(), Rule::Text, FIXED,
        "A nav2_params.yaml that supplies the parameters which are not set here.";
    planner_plugins: Vec<String> = vec!["GridBased".into()], Rule::Names, LIVE,
        "The planner ids that actions may ask for, besides GridBased and an empty one.";
    action_server_result_timeout: f64 = 10.0, Rule::Between(0.1, 3600.0), LIVE,
        "Seconds for which an action's result is kept.";
    bond_heartbeat_period: f64 = 0.1, Rule::Between(0.0, 60.0), LIVE,
        "Seconds between heartbeats to the lifecycle manager. 0 sends none.";
}

/// Why a parameter was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParamError {
    /// No parameter has this name.
    #[error("there is no parameter {name:?}; the nearest name is \"{nearest}\"")]
    #[non_exhaustive]
    Unknown {
        /// The name that was given.
        name: String,
        /// The real name that is most like it.
        nearest: &'static str,
    },
    /// The value has the wrong type or is out of range.
    #[error("{name} must be {allowed}, not {value}")]
    #[non_exhaustive]
    Invalid {
        /// The parameter.
        name: &'static str,
        /// What it accepts, in words.
        allowed: String,
        /// What was given.
        value: Value,
    },
}

impl Spec {
    pub fn named(name: &str) -> Result<&'static Self, ParamError> {
        TABLE.iter().find(|spec| spec.name == name).ok_or_else(|| {
            let likeness = |spec: &&Self| (strsim::sorensen_dice(name, spec.name) * 1e6) as u32;
            let nearest = TABLE.iter().max_by_key(likeness).map_or("", |spec| spec.name);
            ParamError::Unknown { name: name.into(), nearest }
        })
    }
}

impl Params {
    /// Sets one parameter. A whole number will do for a real one.
    ///
    /// # Errors
    /// If the name is unknown or the value is not allowed. The old value then stays.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<(), ParamError> {
        let (spec, value) = (Spec::named(name)?, value.into());
        if spec.rule.allows(&value) && (spec.set)(self, &value).is_some() {
            return Ok(());
        }
        Err(ParamError::Invalid { name: spec.name, allowed: spec.rule.to_string(), value })
    }

    /// The value of one parameter, if there is one of that name.
    pub fn get(&self, name: &str) -> Option<Value> {
        Spec::named(name).ok().map(|spec| (spec.get)(self))
    }

    /// How near an obstacle the robot's centre may not come, in metres.
    pub(crate) fn inscribed_radius(&self) -> f64 {
        self.footprint.inscribed_radius().unwrap_or(self.robot_radius) + self.footprint_padding
    }

    /// How far the padded robot reaches from its centre, in metres.
    pub(crate) fn circumscribed_radius(&self) -> f64 {
        let corners = self.footprint.corners.iter().map(|[x, y]| x.hypot(*y));
        corners.reduce(f64::max).unwrap_or(self.robot_radius) + self.footprint_padding
    }

    /// Whether a point in the robot's frame lies under the padded robot.
    pub(crate) fn robot_covers(&self, point: nalgebra::Point2<f64>) -> bool {
        let outside_by = self.footprint.distance_outside(point);
        outside_by.unwrap_or(point.coords.norm() - self.robot_radius) <= self.footprint_padding
    }

    /// What is allowed but probably not meant.
    pub(crate) fn warning(&self) -> Option<&'static str> {
        if self.heuristic == Heuristic::Manhattan && self.connectivity == 8 {
            Some(
                "the manhattan heuristic overestimates with 8 neighbours, so paths may not be \
                 optimal; use euclidean or octile, or set connectivity to 4",
            )
        } else if self.footprint.distance_outside(nalgebra::Point2::origin()).is_some_and(|gap| gap > 0.0) {
            Some("footprint does not contain the robot's origin, so it has no true inscribed circle")
        } else {
            None
        }
    }
}
