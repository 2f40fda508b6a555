# The simulated car, for the planner and the example follower.
/**:
  ros__parameters:
    use_sim_time: true
    footprint: "[[-0.15, -0.2], [0.55, -0.2], [0.55, 0.2], [-0.15, 0.2]]"
    footprint_padding: 0.08
    inflation_radius: 0.7
    motion_model: ackermann
    allow_reverse: true
    # Wider than the car can turn, which leaves the follower room to mend its errors.
    minimum_turning_radius: 0.75
/**/path_follower:
  ros__parameters:
    minimum_turning_radius: 0.55
