cmake_minimum_required(VERSION 3.16)
project(astar_planner C)
find_package(ament_cmake REQUIRED)

# Ubuntu's default Rust is too old, but it offers newer ones under versioned names.
find_program(CARGO NAMES cargo-1.91 cargo HINTS "$ENV{HOME}/.cargo/bin" NAMES_PER_DIR)
execute_process(COMMAND "${CARGO}" --version OUTPUT_VARIABLE cargo_says)
string(REGEX MATCH "[0-9]+\\.[0-9]+" cargo_version "${cargo_says}")
if(NOT cargo_version OR cargo_version VERSION_LESS 1.89)
  unset(CARGO CACHE)
  message(FATAL_ERROR "astar_planner needs Rust 1.89 or newer (found: '${cargo_version}'). "
    "Install it from https://rustup.rs, or on Ubuntu run: sudo apt install cargo-1.91")
endif()

set(CARGO_TARGET_DIR "${CMAKE_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
add_custom_target(cargo_build ALL
  COMMAND "${CMAKE_COMMAND}" "-DCARGO=${CARGO}" "-DTARGET_DIR=${CARGO_TARGET_DIR}"
    -P cmake/forget_stale_bindings.cmake
  COMMAND "${CARGO}" build --release --locked --features ros --target-dir "${CARGO_TARGET_DIR}"
  WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
  USES_TERMINAL)

set(built "${CARGO_TARGET_DIR}/release")
install(PROGRAMS "${built}/planner_node" "${built}/path_follower" "${built}/demo_robot"
  DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS "${built}/astar-planner" DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
ament_package()
