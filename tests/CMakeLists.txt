# One folder for each kind of check. IOLOOP_STAGES lists the stages that this build tests.

# bin/ is for the programs that the docs tell people to run. The rest are kept out of their way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${IOLOOP_TEST_BIN}")
function(put_in_bin)
  set_target_properties(${ARGN} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${IOLOOP_BIN}")
endfunction()

add_subdirectory(harness) # first: the others use its library and add_scenario_tests
add_subdirectory(scenarios)
add_subdirectory(fake_clock)
add_subdirectory(unit)
add_subdirectory(explorer)
add_subdirectory(tools/tour)
add_subdirectory(tools/stepper)
add_subdirectory(package)
add_subdirectory(tools/exercise)

# A student edition lacks these.
foreach(folder IN ITEMS fuzz stepper memcheck examples real_servers faults builds tools/bench tools/docs)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
    add_subdirectory(${folder})
  endif()
endforeach()
