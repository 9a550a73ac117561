file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/successor\\.c$")
add_executable(harness ${sources})
target_link_libraries(harness PRIVATE harness_kit)
put_in_bin(harness)

add_executable(harness_successor successor.c)
add_dependencies(harness harness_successor)
foreach(stage IN LISTS IOLOOP_STAGES) # the programs that it runs
  add_dependencies(harness mini${stage} ${IOLOOP_STAGE_${stage}})
  if(stage GREATER 1)
    add_dependencies(harness mini${stage}_on_library)
  endif()
endforeach()

add_scenario_tests(harness)
