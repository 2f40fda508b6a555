# Builds a C++ program against the binding. It needs neither ROS nor Nav2.
cmake_minimum_required(VERSION 3.16)
project(astar_planner_binding_test CXX)

set(CARGO_TARGET_DIR "${CMAKE_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
include(../../cmake/find_rust.cmake)
include(../../cmake/binding.cmake)

add_executable(test_binding test_binding.cpp)
target_compile_options(test_binding PRIVATE -Wall -Wextra -Wpedantic -Werror -O1)
target_link_libraries(test_binding PRIVATE astar_planner_binding)
