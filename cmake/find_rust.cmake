# Finds a Rust that is new enough, and sets CARGO_COMMAND to the command that runs its cargo.
# -DCARGO=PROGRAM names the cargo to use. `cmake -P THIS_FILE` only prints what would be used.
set(oldest_rust 1.89)

if(CARGO)
  set(candidates "${CARGO}")
else()
  # Ubuntu's default Rust is too old, and a forgotten rustup may be too. Ubuntu also offers newer
  # ones under names such as cargo-1.91.
  set(candidates "")
  string(REPLACE ":" ";" folders "$ENV{PATH}:$ENV{HOME}/.cargo/bin")
  foreach(folder IN LISTS folders)
    file(GLOB programs "${folder}/cargo" "${folder}/cargo-1.*")
    list(APPEND candidates ${programs})
  endforeach()
endif()

set(CARGO_COMMAND "")
set(rejected "")
foreach(cargo IN LISTS candidates)
  # Left to itself, cargo-1.91 would run the first `rustc` on the path, and not rustc-1.91.
  string(REGEX REPLACE "cargo([^/]*)$" "rustc\\1" rustc "${cargo}")
  execute_process(COMMAND "${rustc}" --version OUTPUT_VARIABLE rustc_says ERROR_QUIET)
  string(REGEX MATCH "[0-9]+\\.[0-9]+" version "${rustc_says}")
  if(version VERSION_GREATER_EQUAL oldest_rust)
    set(CARGO_PROGRAM "${cargo}")
    set(cargo_environment "RUSTC=${rustc}")
    # r2r does not know Kilted by name, but its code for Jazzy fits it.
    if("$ENV{ROS_DISTRO}" STREQUAL "kilted")
      list(APPEND cargo_environment "ROS_DISTRO=jazzy")
    endif()
    set(CARGO_ENV_COMMAND "${CMAKE_COMMAND}" -E env ${cargo_environment})
    set(CARGO_COMMAND ${CARGO_ENV_COMMAND} "${cargo}")
    break()
  endif()
  string(APPEND rejected " ${rustc} is '${version}'.")
endforeach()

if(NOT CARGO_COMMAND)
  message(FATAL_ERROR "astar_planner needs Rust ${oldest_rust} or newer.${rejected} "
    "Install it from https://rustup.rs, or on Ubuntu run: sudo apt install cargo-1.91")
endif()
string(REPLACE ";" " " settings "${cargo_environment}")
message(STATUS "Using ${CARGO_PROGRAM} with ${settings}")
