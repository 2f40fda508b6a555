/**:
  ros__parameters:
    scan_topics: [scan]
    observation_sources: camera sonar
    camera:
      topic: camera/points
      data_type: PointCloud2
      min_obstacle_height: 0.05
      expected_update_rate: 0.5
    sonar:
      data_type: Range
    footprint: "[[-0.2, -0.1], [0.2, -0.1], [0.2, 0.1], [-0.2, 0.1]]"
    motion_model: differential
    allow_reverse: true
