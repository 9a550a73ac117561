add_executable(harness main.c)
target_link_libraries(harness PRIVATE harness_kit)
add_scenario_tests(harness)
