# The simulated robot. The padding leaves room for the example follower, which cuts corners.
/**:
  ros__parameters:
    use_sim_time: true
    robot_radius: 0.2
    footprint_padding: 0.11
    inflation_radius: 0.7
    observation_sources: camera
    camera:
      topic: camera/points
      data_type: PointCloud2
