add_executable(real_servers real_servers.c)
target_link_libraries(real_servers PRIVATE harness_kit)
add_scenario_tests(real_servers LABELS real)
