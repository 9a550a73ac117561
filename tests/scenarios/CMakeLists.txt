file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/successor\\.c$")
add_executable(harness ${sources})
target_link_libraries(harness PRIVATE harness_kit)
put_in_bin(harness)

add_executable(harness_successor successor.c)
add_dependencies(harness harness_successor)

add_scenario_tests(harness)
