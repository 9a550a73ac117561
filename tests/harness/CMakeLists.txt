# harness_kit: what black-box tests are made of. kit.h lists the parts.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(harness_kit STATIC ${sources})
target_include_directories(harness_kit PUBLIC .)
target_link_libraries(harness_kit PUBLIC Threads::Threads)
list(JOIN IOLOOP_STAGES "" stages)
target_compile_definitions(harness_kit PRIVATE
  _GNU_SOURCE "HARNESS_BIN=\"${IOLOOP_BIN}\"" "HARNESS_TEST_BIN=\"${IOLOOP_TEST_BIN}\""
  "HARNESS_STAGES=\"${stages}\""
  "HARNESS_PRELOAD=\"${CMAKE_CURRENT_BINARY_DIR}\"" HARNESS_SANITIZED=$<BOOL:${IOLOOP_SANITIZE}>)

# The stand-ins are loaded into any program, so they must not bring a sanitizer with them.
file(GLOB sources CONFIGURE_DEPENDS preload/*.c)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_library(${name} SHARED "${source}")
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .so)
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  add_dependencies(harness_kit ${name})
endforeach()

# add_scenario_tests(TARGET [LABELS labels...])
#
# For a program whose main is run_scenarios: makes the test stageN.TARGET.SCENARIO, labelled stageN
# and `scenario`, for each scenario and each stage of this build that it declares an outcome for.
# CTest asks the program for its list, so a scenario is named in one place only.
function(add_scenario_tests target)
  cmake_parse_arguments(extra "" "" "LABELS" ${ARGN})
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}_tests.cmake")
  get_target_property(folder ${target} RUNTIME_OUTPUT_DIRECTORY)
  file(WRITE "${script}"
    "set(name ${target})\n"
    "set(runner [==[${folder}/${target}]==])\n"
    "set(stages ${IOLOOP_STAGES})\n"
    "set(labels scenario ${extra_LABELS})\n"
    "include([==[${IOLOOP_ROOT}/tests/harness/discover.cmake]==])\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${script}")
endfunction()
