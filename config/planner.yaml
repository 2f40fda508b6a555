# Copy this file, set the size of your robot, and pass the copy as params_file:=FILE.
#
# To use an example below, remove the "# " in front of it and change the value. Leave out what you
# do not need, so that you get the defaults of later versions.
#
# See docs/your-robot.md for a guide, and docs/parameters.md for every parameter and its default.
/**:
  ros__parameters:
    # The radius of the robot, in metres.
    robot_radius: 0.22

    # If the robot is not round, give its corners in metres. They replace robot_radius.
    # footprint: "[[-0.2, -0.3], [0.8, -0.3], [0.8, 0.3], [-0.2, 0.3]]"

    # If it cannot turn on the spot, or must arrive with the goal's heading, say how it steers
    # (differential, omni or ackermann).
    # motion_model: ackermann
    # minimum_turning_radius: 1.0
    # allow_reverse: true

    # A safety margin around the robot, and how far from obstacles cells have a cost, in metres.
    # footprint_padding: 0.05
    # inflation_radius: 0.8

    # The TF frames of the map and of the robot.
    # global_frame: map
    # robot_base_frame: base_footprint

    # All the LaserScan topics. This list replaces the default, which is "scan" alone.
    # scan_topics: [scan_front, scan_rear]

    # A depth camera or a 3D lidar. The floor is found and left out.
    # observation_sources: camera
    # camera:
    #   topic: camera/points
    #   data_type: PointCloud2

    # Keep paths out of unknown space.
    # allow_unknown: false
