add_library(stepper_parts STATIC browser.c capture.c events.c)
target_include_directories(stepper_parts PUBLIC .)
target_link_libraries(stepper_parts PUBLIC harness_kit)
target_compile_definitions(stepper_parts PUBLIC _GNU_SOURCE "STEPPER_ROOT=\"${IOLOOP_ROOT}\"")

add_executable(stepper stepper.c)
target_link_libraries(stepper PRIVATE stepper_parts)
put_in_bin(stepper)

if(APPLE) # its names for POSIX's fields of struct stat
  target_compile_definitions(stepper_parts PRIVATE st_mtim=st_mtimespec st_ctim=st_ctimespec)
endif()

if(NOT IOLOOP_START STREQUAL IOLOOP_ROOT) # the page's own recordings need every stage
  return()
endif()

foreach(scene IN ITEMS one_turn repeat)
  add_executable(${scene} scenes/${scene}.c)
  target_link_libraries(${scene} PRIVATE stage4_library)
endforeach()
foreach(tool IN ITEMS record_lessons draw_turn)
  add_executable(${tool} ${tool}.c)
  target_link_libraries(${tool} PRIVATE stepper_parts)
endforeach()
add_dependencies(record_lessons one_turn repeat stage2_selector stage3_ioloop stage5_autoreload)

add_custom_target(recordings
  COMMAND record_lessons "${IOLOOP_ROOT}/docs/stepper/recordings"
  COMMAND draw_turn "${IOLOOP_ROOT}/docs/figures/turn.svg"
  USES_TERMINAL VERBATIM)
