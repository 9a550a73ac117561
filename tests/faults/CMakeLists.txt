# Fault injection. faulty_stageN is stage N's own code, linked with --wrap so that its calls into
# libc go through the stubs. The program `faults` runs it once for each call that can fail.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

set(inside inside.c ../unit/fault.c)
add_library(faults_inside OBJECT ${inside})
target_include_directories(faults_inside PRIVATE ../unit)
target_compile_definitions(faults_inside PRIVATE FAULT_WRAP)
if(IOLOOP_COVERAGE)
  target_compile_definitions(faults_inside PRIVATE WITH_GCOV)
endif()

# A call is wrapped by writing its stub, and is named nowhere else.
set(definition "^(FAULT_STUB|MAY_FAIL)\\([^,]+, ([a-z0-9_]+),.*")
foreach(file IN LISTS inside)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} wrapped REGEX "${definition}")
  list(TRANSFORM wrapped REPLACE "${definition}" "LINKER:--wrap=\\2")
  target_link_options(faults_inside INTERFACE ${wrapped})
endforeach()

add_executable(faults main.c)
target_link_libraries(faults PRIVATE harness_kit fault)
add_scenario_tests(faults LABELS faults)

foreach(stage IN LISTS IOLOOP_STAGES)
  stage_files(files ${stage} PROGRAM)
  add_executable(faulty_stage${stage} ${files})
  target_link_libraries(faulty_stage${stage} PRIVATE faults_inside stage${stage}_fetcher)
  add_dependencies(faults faulty_stage${stage})
endforeach()
