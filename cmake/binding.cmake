# Defines the target astar_planner_binding: the Rust library, as C++ programs link it.
# It needs CARGO_COMMAND from find_rust.cmake, and CARGO_TARGET_DIR.
get_filename_component(package_root "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
set(binding_archive "${CARGO_TARGET_DIR}/release/libastar_planner_binding.a")

# cxx writes its headers into the folder that this variable names.
add_custom_target(cargo_build_binding
  COMMAND "${CMAKE_COMMAND}" -E env "CARGO_TARGET_DIR=${CARGO_TARGET_DIR}"
    ${CARGO_COMMAND} build --release --locked --package astar_planner_binding
  BYPRODUCTS "${binding_archive}"
  WORKING_DIRECTORY "${package_root}"
  USES_TERMINAL)

find_package(Threads REQUIRED)
add_library(astar_planner_binding INTERFACE)
add_dependencies(astar_planner_binding cargo_build_binding)
target_compile_features(astar_planner_binding INTERFACE cxx_std_17)
target_include_directories(astar_planner_binding SYSTEM INTERFACE
  "${CARGO_TARGET_DIR}/cxxbridge" "${package_root}/nav2_plugin/binding/include")
target_link_libraries(astar_planner_binding INTERFACE
  "${binding_archive}" Threads::Threads ${CMAKE_DL_LIBS})
