# Usage: cmake -DCARGO=PROGRAM -DTARGET_DIR=FOLDER [-DPROFILE=NAME] -P THIS_FILE, in the package's root.
# r2r makes its bindings anew only when the environment changes, and not when a message does. Packages
# keep the dates of their files through an upgrade, so this compares what the files hold.
file(STRINGS .cargo/config.toml filter REGEX "^IDL_PACKAGE_FILTER")
string(REGEX MATCHALL "[a-z0-9_]+" packages "${filter}")
string(REPLACE ":" ";" prefixes "$ENV{AMENT_PREFIX_PATH}")
# The environment is compared too. Back in an earlier one, r2r reuses its bindings but leaves out sim time.
set(interfaces "$ENV{AMENT_PREFIX_PATH}\n$ENV{CMAKE_PREFIX_PATH}\n$ENV{ROS_DISTRO}\n")
foreach(prefix IN LISTS prefixes)
  foreach(package IN LISTS packages)
    set(share "${prefix}/share/${package}")
    file(GLOB files "${share}/msg/*.msg" "${share}/srv/*.srv" "${share}/action/*.action")
    foreach(file IN LISTS files)
      file(SHA1 "${file}" digest)
      string(APPEND interfaces "${digest} ${file}\n")
    endforeach()
  endforeach()
endforeach()

if(NOT PROFILE)
  set(PROFILE release)
endif()
set(record "${TARGET_DIR}/interfaces-${PROFILE}.txt")
set(before "")
if(EXISTS "${record}")
  file(READ "${record}" before)
endif()
if(NOT before STREQUAL interfaces)
  execute_process(
    COMMAND "${CARGO}" clean --quiet --locked --profile ${PROFILE} --target-dir "${TARGET_DIR}"
      -p astar_planner -p r2r -p r2r_msg_gen -p r2r_actions
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Could not remove the old bindings. Delete ${TARGET_DIR}, and build again.")
  endif()
  file(WRITE "${record}" "${interfaces}")
endif()
