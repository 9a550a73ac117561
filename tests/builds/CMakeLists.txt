# Checks that need a build of their own, which each makes from a copy in a temporary folder.
if(NOT IOLOOP_START STREQUAL IOLOOP_ROOT)
  return()
endif()

add_library(rebuild STATIC rebuild.c)
target_link_libraries(rebuild PUBLIC harness_kit)
target_compile_definitions(rebuild PRIVATE "CHECKOUT=\"${IOLOOP_ROOT}\""
  "CMAKE=\"${CMAKE_COMMAND}\"" "CTEST=\"${CMAKE_CTEST_COMMAND}\"" "GENERATOR=\"${CMAKE_GENERATOR}\"")

add_executable(builds builds.c)
target_link_libraries(builds PRIVATE rebuild)
add_dependencies(builds exercise) # for the student edition
add_scenario_tests(builds LABELS builds)

add_executable(minis minis.c ../tools/docs/diff.c)
target_include_directories(minis PRIVATE ../tools/docs)
target_compile_definitions(minis PRIVATE "CHECKOUT=\"${IOLOOP_ROOT}\"")
target_link_libraries(minis PRIVATE rebuild)
add_scenario_tests(minis LABELS builds)

add_executable(mini_rules mini_rules.c)
target_link_libraries(mini_rules PRIVATE Threads::Threads)
add_on_library(mini_rules mini_rules.c 3)
foreach(program IN ITEMS mini_rules mini_rules_on_library)
  add_test(NAME stage3.${program} COMMAND ${program})
  set_tests_properties(stage3.${program} PROPERTIES LABELS "stage3;builds")
endforeach()

add_library(primer OBJECT "${IOLOOP_ROOT}/docs/primer.c") # for the warnings and the linter

add_executable(mutate mutate.c)
target_link_libraries(mutate PRIVATE rebuild)
file(GLOB lists CONFIGURE_DEPENDS mutants/*.txt)
add_custom_target(mutants COMMAND mutate ${lists} USES_TERMINAL VERBATIM)

if(IOLOOP_COVERAGE)
  add_custom_target(coverage
    COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/coverage.sh" "${IOLOOP_ROOT}" "${IOLOOP_BUILD}"
    USES_TERMINAL VERBATIM)
  add_dependencies(coverage check)
endif()
