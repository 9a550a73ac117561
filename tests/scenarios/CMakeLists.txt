add_executable(harness
  main.c fetcher.c monitor.c
  lessons.c command_line.c urls.c replies.c sockets.c limits.c lookups.c environment.c rounds.c
  reloads.c binaries.c)
target_link_libraries(harness PRIVATE harness_kit)

add_executable(harness_successor successor.c)
add_dependencies(harness harness_successor)

add_scenario_tests(harness)
