# One folder for each kind of check. IOLOOP_STAGES lists the stages that this build tests.

add_subdirectory(harness) # first: the others use its library and add_scenario_tests
add_subdirectory(scenarios)
add_subdirectory(fake_clock)
add_subdirectory(unit)
add_subdirectory(fuzz)
add_subdirectory(tour)
add_subdirectory(memcheck)
add_subdirectory(package)
add_subdirectory(examples)
add_subdirectory(real_servers)
add_subdirectory(faults)
add_subdirectory(exercise)
add_subdirectory(builds)
add_subdirectory(bench)
add_subdirectory(docs)
