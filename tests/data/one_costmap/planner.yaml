# The node, the command line, Python and Rust must all make costs.pgm from this file.
/**:
  ros__parameters:
    map_file: tests/data/one_costmap/map.yaml
    keepout_file: tests/data/one_costmap/keepout.yaml
    zones_file: tests/data/one_costmap/zones.yaml
    robot_radius: 0.15
    inflation_radius: 0.4
    plugins: [static_layer, denoise_layer, inflation_layer]
    denoise_layer:
      plugin: nav2_costmap_2d::DenoiseLayer
