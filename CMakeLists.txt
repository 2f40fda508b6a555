cmake_minimum_required(VERSION 3.16)
project(astar_planner C)
option(BUILD_NAV2_PLUGIN "Build the Nav2 planner plugin, if nav2_core is installed" ON)

find_package(ament_cmake REQUIRED)
include(cmake/find_rust.cmake)

set(CARGO_TARGET_DIR "${CMAKE_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
add_custom_target(cargo_build ALL
  COMMAND ${CARGO_ENV_COMMAND} "${CMAKE_COMMAND}" "-DCARGO=${CARGO_PROGRAM}"
    "-DTARGET_DIR=${CARGO_TARGET_DIR}" -P cmake/forget_stale_bindings.cmake
  COMMAND ${CARGO_COMMAND} build --release --locked --features ros
    --target-dir "${CARGO_TARGET_DIR}"
  WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
  USES_TERMINAL)

set(built "${CARGO_TARGET_DIR}/release")
install(PROGRAMS "${built}/planner_node" "${built}/path_follower" "${built}/demo_robot"
  DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS "${built}/astar-planner" DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_NAV2_PLUGIN)
  # Nav2's own CMake files need C++.
  enable_language(CXX)
  find_package(nav2_core QUIET)
  find_package(nav2_costmap_2d QUIET)
  if(NOT nav2_core_FOUND)
    message(STATUS "nav2_core is not installed: building without the Nav2 plugin")
  elseif(NOT TARGET nav2_costmap_2d::nav2_costmap_2d_core)
    message(WARNING "The Nav2 plugin needs Nav2 1.1.14 or newer: building without it")
  else()
    include(cmake/nav2_plugin.cmake)
    # The node's build may first remove outdated files of the library.
    add_dependencies(cargo_build_binding cargo_build)
  endif()
endif()
ament_package()
