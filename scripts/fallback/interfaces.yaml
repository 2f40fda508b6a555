# The field names and types of the interfaces that the ROS wheels lack, with `;` between lines.
# They are no package until interfaces.py makes one, so they never shadow the real packages.
every_distro:
  tf2_msgs/msg/TFMessage: geometry_msgs/TransformStamped[] transforms
  map_msgs/msg/OccupancyGridUpdate: >
    std_msgs/Header header; int32 x; int32 y; uint32 width; uint32 height; int8[] data

with_nav2:
  bond/msg/Status: >
    std_msgs/Header header; string id; string instance_id; bool active;
    float32 heartbeat_timeout; float32 heartbeat_period
  nav2_msgs/msg/CostmapMetaData: >
    builtin_interfaces/Time map_load_time; builtin_interfaces/Time update_time; string layer;
    float32 resolution; uint32 size_x; uint32 size_y; geometry_msgs/Pose origin
  nav2_msgs/msg/Costmap: std_msgs/Header header; CostmapMetaData metadata; uint8[] data
  nav2_msgs/srv/GetCostmap: CostmapMetaData specs; ---; Costmap map
  nav2_msgs/msg/CostmapFilterInfo: >
    std_msgs/Header header; uint8 type; string filter_mask_topic; float32 base; float32 multiplier
  nav2_msgs/msg/SpeedLimit: std_msgs/Header header; bool percentage; float64 speed_limit

humble:
  nav2_msgs/action/ComputePathToPose: >
    geometry_msgs/PoseStamped goal; geometry_msgs/PoseStamped start; string planner_id;
    bool use_start; ---; nav_msgs/Path path; builtin_interfaces/Duration planning_time; ---
  nav2_msgs/action/ComputePathThroughPoses: >
    geometry_msgs/PoseStamped[] goals; geometry_msgs/PoseStamped start; string planner_id;
    bool use_start; ---; nav_msgs/Path path; builtin_interfaces/Duration planning_time; ---
  nav2_msgs/srv/IsPathValid: &valid >
    nav_msgs/Path path; ---; bool is_valid; int32[] invalid_pose_indices
  nav2_msgs/srv/ClearEntireCostmap: &entire std_msgs/Empty request; ---; std_msgs/Empty response
  nav2_msgs/srv/ClearCostmapAroundRobot: &near float32 reset_distance; ---; std_msgs/Empty response
  nav2_msgs/srv/ClearCostmapExceptRegion: *near

early_jazzy: &early_jazzy
  nav2_msgs/action/ComputePathToPose: >
    geometry_msgs/PoseStamped goal; geometry_msgs/PoseStamped start; string planner_id;
    bool use_start; ---;
    uint16 NONE=0; uint16 UNKNOWN=200; uint16 INVALID_PLANNER=201; uint16 TF_ERROR=202;
    uint16 START_OUTSIDE_MAP=203; uint16 GOAL_OUTSIDE_MAP=204; uint16 START_OCCUPIED=205;
    uint16 GOAL_OCCUPIED=206; uint16 TIMEOUT=207; uint16 NO_VALID_PATH=208;
    nav_msgs/Path path; builtin_interfaces/Duration planning_time; uint16 error_code;
    string error_msg; ---
  nav2_msgs/action/ComputePathThroughPoses: >
    geometry_msgs/PoseStamped[] goals; geometry_msgs/PoseStamped start; string planner_id;
    bool use_start; ---;
    uint16 NONE=0; uint16 UNKNOWN=300; uint16 INVALID_PLANNER=301; uint16 TF_ERROR=302;
    uint16 START_OUTSIDE_MAP=303; uint16 GOAL_OUTSIDE_MAP=304; uint16 START_OCCUPIED=305;
    uint16 GOAL_OCCUPIED=306; uint16 TIMEOUT=307; uint16 NO_VALID_PATH=308;
    uint16 NO_VIAPOINTS_GIVEN=309;
    nav_msgs/Path path; builtin_interfaces/Duration planning_time; uint16 error_code;
    string error_msg; ---
  nav2_msgs/srv/IsPathValid: *valid
  nav2_msgs/srv/ClearEntireCostmap: *entire
  nav2_msgs/srv/ClearCostmapAroundRobot: *near
  nav2_msgs/srv/ClearCostmapExceptRegion: *near
  nav2_msgs/msg/CostmapUpdate: &update >
    std_msgs/Header header; uint32 x; uint32 y; uint32 size_x; uint32 size_y; uint8[] data

jazzy:
  <<: *early_jazzy
  nav2_msgs/srv/ClearCostmapAroundPose: >
    geometry_msgs/PoseStamped pose; float64 reset_distance; ---; std_msgs/Empty response
  nav2_msgs/srv/GetCost: bool use_footprint; float32 x; float32 y; float32 theta; ---; float32 cost

kilted:
  <<: *early_jazzy
  nav2_msgs/action/ComputePathThroughPoses: >
    nav_msgs/Goals goals; geometry_msgs/PoseStamped start; string planner_id; bool use_start; ---;
    nav_msgs/Path path; builtin_interfaces/Duration planning_time; uint16 error_code;
    string error_msg; ---
  nav2_msgs/srv/IsPathValid: >
    nav_msgs/Path path; uint8 max_cost 254; bool consider_unknown_as_obstacle false; ---;
    bool is_valid; int32[] invalid_pose_indices
  nav2_msgs/srv/GetCosts: &costs >
    bool use_footprint; geometry_msgs/PoseStamped[] poses; ---; float32[] costs; bool success

lyrical:
  nav2_msgs/action/ComputePathToPose: >
    geometry_msgs/PoseStamped goal; geometry_msgs/PoseStamped start;
    geometry_msgs/PoseStamped[] viapoints; string planner_id; bool use_start; ---;
    nav_msgs/Path path; builtin_interfaces/Duration planning_time; uint16 error_code;
    string error_msg; ---
  nav2_msgs/action/ComputePathThroughPoses: >
    nav_msgs/Goals goals; geometry_msgs/PoseStamped start; string planner_id; bool use_start; ---;
    nav_msgs/Path path; int16 last_reached_index -1; builtin_interfaces/Duration planning_time;
    uint16 error_code; string error_msg; ---
  nav2_msgs/srv/IsPathValid: >
    nav_msgs/Path path; uint8 max_cost 254; bool consider_unknown_as_obstacle false;
    string layer_name ""; string footprint ""; bool stop_at_first_collision true;
    float64 max_lookahead_distance -1.0; ---;
    bool success; bool is_valid; int32[] invalid_pose_indices
  nav2_msgs/srv/ClearEntireCostmap: string[] plugins; ---; bool success
  nav2_msgs/srv/ClearCostmapAroundRobot: &near_layers >
    float32 reset_distance; string[] plugins; ---; bool success
  nav2_msgs/srv/ClearCostmapExceptRegion: *near_layers
  nav2_msgs/srv/ClearCostmapAroundPose: >
    geometry_msgs/PoseStamped pose; float64 reset_distance; string[] plugins; ---; bool success
  nav2_msgs/srv/GetCosts: *costs
  nav2_msgs/msg/CostmapUpdate: *update
