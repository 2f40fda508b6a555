# The Nav2 planner plugin. The package's CMakeLists.txt includes this file if Nav2 is installed.
# On Humble, the target of nav2_costmap_2d needs Eigen's, but its package does not look for it.
find_package(Eigen3 QUIET)
find_package(pluginlib REQUIRED)
find_package(tf2_ros REQUIRED)
include(cmake/binding.cmake)

set(plugin astar_planner_nav2_plugin)
add_library(${plugin} SHARED nav2_plugin/src/astar_planner.cpp)
# Before Kilted, nav2_core has no target, but only headers.
target_include_directories(${plugin} SYSTEM PRIVATE ${nav2_core_INCLUDE_DIRS})
target_link_libraries(${plugin} PRIVATE
  astar_planner_binding
  ${nav2_core_TARGETS}
  nav2_costmap_2d::nav2_costmap_2d_core
  pluginlib::pluginlib
  tf2_ros::tf2_ros)
# From Lyrical on, Nav2's headers need C++20.
if(nav2_core_VERSION VERSION_GREATER_EQUAL 1.5)
  target_compile_features(${plugin} PRIVATE cxx_std_20)
endif()
# A plain `colcon build` sets no build type. Without optimisation, building the Path message takes
# longer than the search.
target_compile_options(${plugin} PRIVATE -Wall -Wextra $<$<CONFIG:>:-O2>)
# The first two options keep Rust's symbols apart from those of other plugins, and drop the unused
# ones. The last keeps the code loaded, because Rust runs destructors when a thread ends.
target_link_options(${plugin} PRIVATE
  "LINKER:--exclude-libs,ALL" "LINKER:--gc-sections" "LINKER:-z,nodelete")

install(TARGETS ${plugin} LIBRARY DESTINATION lib)
pluginlib_export_plugin_description_file(nav2_core nav2_plugin/plugin.xml)
