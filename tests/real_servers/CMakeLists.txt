add_executable(real_servers real_servers.c)
target_link_libraries(real_servers PRIVATE harness_kit)
add_scenario_tests(real_servers LABELS real)

# A student edition has no solution to the capstone.
set(solution "${IOLOOP_ROOT}/${IOLOOP_STAGE_5}/capstone/answers/relay.c")
if(TARGET stage5_library AND EXISTS "${solution}")
  add_executable(relay_solution "${solution}")
  target_link_libraries(relay_solution PRIVATE stage5_library)
  add_executable(real_relay real_relay.c)
  target_link_libraries(real_relay PRIVATE harness_kit)
  add_dependencies(real_relay relay_solution)
  add_scenario_tests(real_relay LABELS real)
endif()
