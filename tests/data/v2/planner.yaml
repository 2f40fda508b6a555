# Every parameter at its default. Copy this file, change it, and pass it as params_file.
/**:
  ros__parameters:
    # ---- The robot and the costmap ----
    # The robot's radius in metres, unless footprint is set.
    robot_radius: 0.22
    # The robot's outline in metres. A round motion_model uses its inscribed circle.
    footprint: "[]"
    # Metres added to the robot's radius.
    footprint_padding: 0.01
    # How far from an obstacle cells carry a cost, in metres.
    inflation_radius: 0.55
    # How quickly that cost falls with distance, per metre.
    cost_scaling_factor: 3.0
    # The least occupancy that counts as an obstacle.
    lethal_cost_threshold: 65
    # False reads unknown cells as free.
    track_unknown_space: true
    # False reads occupancy below the threshold as a cost, and not as free.
    trinary_costmap: true
    # True gives unknown cells near an obstacle its cost, which makes them passable.
    inflate_unknown: false
    # True makes unknown cells obstacles.
    inflate_around_unknown: false
    # False keeps only the robot's centre out of the zones of a mask topic.
    inflate_keepout: true
    # True reads all beyond the map's edge as unknown.
    allow_outside_map: false
    # True makes the costmap a window round the robot, which needs no map.
    rolling_window: false
    # The width of that window, or of a costmap with no static layer, in metres.
    width: 5.0
    # Its height in metres.
    height: 5.0
    # The side of its cells in metres.
    resolution: 0.1
    # Its left edge, if it does not roll.
    origin_x: 0.0
    # Its bottom edge, if it does not roll.
    origin_y: 0.0

    # ---- The search and the path ----
    # The weight of cell costs against length. Higher keeps farther from obstacles.
    cost_travel_multiplier: 2.0
    # Whether a path may cross unknown cells, at the highest price.
    allow_unknown: true
    # The number of neighbours that a cell has.
    connectivity: 8
    # The search's estimate of the cost to go. Tables raise it to octile or more.
    heuristic: euclidean
    # The number of distance tables that speed up the search. 0 turns them off.
    landmarks: 16
    # The most memory for those tables, in MiB. A large map gets fewer of them.
    landmark_memory_mb: 256
    # How far from a blocked or unreachable goal the path may end, in metres.
    tolerance: 0.25
    # True makes tolerance reach that far along each axis, as NavFn's does.
    square_tolerance: false
    # How far a path may run through blocked cells at its start, in metres.
    max_escape_distance: 0.5
    # Seconds after which a search gives up. 0 is no limit.
    max_planning_time: 2.0
    # False gives the path from cell to cell.
    smooth: true
    # True gives the last pose the heading of the approach, not the goal's.
    use_final_approach_orientation: false

    # ---- Shape and steering ----
    # How the robot moves. All but round plan for the whole outline.
    motion_model: round
    # The tightest turn of an ackermann robot, in metres at the origin of robot_base_frame.
    minimum_turning_radius: 0.4
    # Whether a differential or ackermann robot may drive backwards.
    allow_reverse: false
    # Whether a path ends with the goal's heading, with that or its opposite, or with any.
    goal_heading_mode: default
    # What a metre in reverse costs, over one forwards.
    reverse_penalty: 1.5
    # What a metre of the tightest curve costs, over a straight one.
    non_straight_penalty: 1.05
    # The cost of starting a curve, in tenths of a metre.
    change_penalty: 0.0
    # The cost of changing between forwards and reverse, or of stopping to turn, in metres.
    cusp_penalty: 0.5
    # The cost of a sixteenth of a turn on the spot, in twentieths of a metre.
    rotation_penalty: 5.0

    # ---- Following a goal ----
    # The share by which a new route must be cheaper to replace a valid one.
    replan_margin: 0.05
    # How far the robot may stray from its route before it gets a new one, in metres.
    max_path_deviation: 0.5
    # How near the end of its path the robot has arrived, in metres.
    xy_goal_tolerance: 0.25
    # The same for its heading, in radians. A round robot arrives with any.
    yaw_goal_tolerance: 0.25
    # Seconds to wait for a transform.
    transform_tolerance: 0.3
    # The oldest robot pose to plan from, in seconds. 0 is no limit.
    max_pose_age: 2.0

    # ---- Laser scans and costmap output ----
    # Scan hits nearer than this many metres are not marked.
    obstacle_min_range: 0.0
    # Scan hits farther than this many metres are not marked.
    obstacle_max_range: 2.5
    # How far a beam clears marks, in metres.
    raytrace_max_range: 3.0
    # Scan hits below this height in global_frame are not marked, in metres.
    min_obstacle_height: 0.0
    # Scan hits above this height in global_frame are not marked, in metres.
    max_obstacle_height: 2.0
    # Seconds that a mark lasts unseen, unless a goal needs it. 0 is for ever.
    obstacle_lifetime: 30.0
    # The highest rate of costmap messages, in hertz. 0 sends none.
    publish_frequency: 2.0

    # ---- Files, frames and topics ----
    # A map file to load and publish, with no map server.
    map_file: ""
    # A map file whose obstacles are keepout zones.
    keepout_file: ""
    # A YAML file of one-way, cost and keepout zones.
    zones_file: ""
    # The frame of the map and of paths.
    global_frame: map
    # The robot's frame.
    robot_base_frame: base_link
    # The map's topic. Patches come on the same name followed by _updates.
    map_topic: map
    # The LaserScan topics that mark obstacles.
    scan_topics: [scan]
    # The names of further sensors, each with parameters of its own.
    observation_sources: ""
    # The names of the layers, as in Nav2. None gives a static, an obstacle and an inflation layer.
    plugins: ""
    # The names of the keepout, speed and binary filters, as in Nav2.
    filters: ""
    # Whether to take the time from /clock.
    use_sim_time: false

    # ---- Nav2 ----
    # True waits for Nav2's lifecycle manager, and leaves goal_pose to the navigator.
    managed: false
    # A nav2_params.yaml that supplies the parameters which are not set here.
    nav2_params_file: ""
    # The planner ids that actions may ask for, besides GridBased and an empty one.
    planner_plugins: [GridBased]
    # Seconds for which an action waits for a map or a sensor.
    costmap_update_timeout: 1.0
    # Seconds for which an action's result is kept.
    action_server_result_timeout: 10.0
    # Seconds between heartbeats to the lifecycle manager. 0 sends none.
    bond_heartbeat_period: 0.1
