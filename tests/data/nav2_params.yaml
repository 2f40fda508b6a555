# An example in the form of a nav2_params.yaml, with one layer that has no counterpart here.
controller_server:
  ros__parameters:
    controller_frequency: 10.0

local_costmap:
  local_costmap:
    ros__parameters:
      robot_radius: 0.9

global_costmap:
  global_costmap:
    ros__parameters:
      robot_radius: 0.3
      update_frequency: 2.0
      plugins: [walls, lasers, cameras, people, margin]
      walls:
        plugin: nav2_costmap_2d::StaticLayer
      lasers:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: front rear
        front: {topic: front/scan, data_type: LaserScan, obstacle_max_range: 4.0}
        rear: {topic: <robot_namespace>/rear/scan}
      cameras:
        plugin: nav2_costmap_2d::VoxelLayer
        observation_sources: depth
        depth: {topic: points, data_type: PointCloud2}
      people:
        plugin: social_layers::PeopleLayer
        decay: 2.0
      margin:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.8

planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_smac_planner/SmacPlanner2D
      allow_unknown: false
