file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(examples ${sources})
target_link_libraries(examples PRIVATE harness_kit)
put_in_bin(examples)
add_scenario_tests(examples LABELS examples)

# Like the harness's stand-ins, these must not bring a sanitizer with them.
set(stand_ins "")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_library(example_stand_ins MODULE preload/stand_ins.c)
  target_compile_options(example_stand_ins PRIVATE -fno-sanitize=all)
  target_link_options(example_stand_ins PRIVATE -fno-sanitize=all)
  add_dependencies(examples example_stand_ins)
  set(stand_ins $<TARGET_FILE:example_stand_ins>)
endif()
target_compile_definitions(examples PRIVATE "STAND_INS=\"${stand_ins}\"")

# `threads` has stage 1's command line and output, so it must pass stage 1's scenarios for those.
if(1 IN_LIST IOLOOP_STAGES)
  add_test(NAME stage1.examples.threads-as-stage1
           COMMAND harness --stage 1 --program $<TARGET_FILE:threads> command-line urls replies)
  set_tests_properties(stage1.examples.threads-as-stage1 PROPERTIES LABELS "stage1;examples")
endif()

# One scenario links dev_server again while it runs. This file holds the command, a word a line.
set(relink "${CMAKE_CURRENT_BINARY_DIR}/relink.txt")
target_compile_definitions(examples PRIVATE "RELINK_COMMAND=\"${relink}\"")
if(TARGET dev_server)
  add_library(dev_server_main STATIC "${IOLOOP_ROOT}/${IOLOOP_STAGE_5}/examples/dev_server.c")
  target_link_libraries(dev_server_main PRIVATE example_site stage5_library)
  add_dependencies(examples dev_server_main)
  set(words "${CMAKE_C_COMPILER}" ${IOLOOP_INSTRUMENT} -pthread)
  foreach(part IN ITEMS dev_server_main example_site example_server example_cli stage3_fetcher
      stage1_fetcher stage5_library stage4_library stage3_library stage2_library stage1_library)
    list(APPEND words $<TARGET_FILE:${part}>)
  endforeach()
  list(JOIN words "\n" words)
  file(GENERATE OUTPUT "${relink}" CONTENT "${words}\n")
endif()
