# add_tests, which adds tests/ for the stages in IOLOOP_STAGES, and the targets `check` and `tour`.

# The programs and libraries that a plain build of `folder` makes.
function(list_built_targets result folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(subfolders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  set(built)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE)_LIBRARY)$")
      get_target_property(excluded ${target} EXCLUDE_FROM_ALL)
      if(NOT excluded)
        list(APPEND built ${target})
      endif()
    endif()
  endforeach()
  foreach(subfolder IN LISTS subfolders)
    get_property(excluded DIRECTORY "${subfolder}" PROPERTY EXCLUDE_FROM_ALL)
    if(NOT excluded)
      list_built_targets(below "${subfolder}")
      list(APPEND built ${below})
    endif()
  endforeach()
  set(${result} ${built} PARENT_SCOPE)
endfunction()

# Adds a target that builds everything and runs CTest, with the remaining arguments.
function(add_test_target name tests_for_each_core)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  math(EXPR jobs "${tests_for_each_core} * ${cores}")
  add_custom_target(${name}
    COMMAND "${CMAKE_CTEST_COMMAND}" --output-on-failure -j ${jobs} ${ARGN}
    WORKING_DIRECTORY "${IOLOOP_BUILD}" USES_TERMINAL VERBATIM)
  add_dependencies(${name} everything)
endfunction()

macro(add_tests)
  if(IOLOOP_TESTS)
    enable_testing()
    add_custom_target(everything)
    add_subdirectory("${IOLOOP_ROOT}/tests" tests)
    list_built_targets(built "${IOLOOP_START}")
    add_dependencies(everything ${built})
    add_test_target(check 4) # most tests spend their time waiting
    # In a subfolder, Ninja would take this name for the program bin/tour, and only build that.
    add_custom_target(tour COMMAND tour_program USES_TERMINAL VERBATIM)
  endif()
endmacro()
