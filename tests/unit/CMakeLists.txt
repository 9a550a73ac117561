add_library(unit STATIC unit.c)
target_include_directories(unit PUBLIC .)
target_link_libraries(unit PUBLIC harness_kit)

set(backends select poll)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND backends epoll)
endif()
if(CMAKE_SYSTEM_NAME MATCHES "^(Darwin|FreeBSD)$" OR IOLOOP_LIBKQUEUE)
  list(APPEND backends kqueue)
endif()

# add_unit_test(STAGE NAME [EACH_BACKEND] LINK libraries...) builds NAME.c as NAME_test.
function(add_unit_test stage name)
  cmake_parse_arguments(the "EACH_BACKEND" "" "LINK" ${ARGN})
  if(NOT stage IN_LIST IOLOOP_STAGES)
    return()
  endif()
  add_executable(${name}_test ${name}.c)
  target_link_libraries(${name}_test PRIVATE unit ${the_LINK})
  if(NOT the_EACH_BACKEND)
    set(backends default)
  endif()
  foreach(backend IN LISTS backends)
    string(REPLACE ".default" "" test stage${stage}.unit.${name}.${backend})
    string(REPLACE "default" "" backend "${backend}")
    add_test(NAME ${test} COMMAND ${name}_test)
    set_tests_properties(${test} PROPERTIES LABELS "stage${stage};unit" SKIP_RETURN_CODE 77
                         ENVIRONMENT "IOLOOP_BACKEND=${backend};IOLOOP_TRACE=;IOLOOP_RECORD=")
  endforeach()
endfunction()

include(fetcher.cmake)

add_unit_test(2 selector EACH_BACKEND LINK stage2_library)
add_unit_test(2 selector_waits EACH_BACKEND LINK stage2_library)
add_unit_test(2 standard_fd LINK stage2_library)
add_unit_test(5 input EACH_BACKEND LINK stage5_library)
add_unit_test(3 loop EACH_BACKEND LINK fake_clock)
add_unit_test(3 timeouts EACH_BACKEND LINK fake_clock)
add_unit_test(3 waking EACH_BACKEND LINK stage3_library)
add_unit_test(3 model EACH_BACKEND LINK fake_clock)
add_unit_test(3 trace LINK fake_clock)
add_unit_test(4 macros LINK stage4_library fake_clock)
add_unit_test(4 periodic EACH_BACKEND LINK stage4_library fake_clock)
add_unit_test(5 autoreload LINK stage5_library fake_clock ${CMAKE_DL_LIBS})
if(TARGET autoreload_test)
  target_compile_definitions(autoreload_test PRIVATE "ANY_LIBRARY=\"$<TARGET_FILE:early_rename>\"")
endif()

# The library again, with its allocations sent to no_memory.c.
if(4 IN_LIST IOLOOP_STAGES)
  stage_files(files 4 LIBRARY)
  add_library(starved_library STATIC ${files})
  target_include_directories(starved_library PUBLIC
    $<TARGET_PROPERTY:stage4_library,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(starved_library PRIVATE
    malloc=scarce_malloc calloc=scarce_calloc realloc=scarce_realloc)
  target_link_libraries(starved_library PUBLIC Threads::Threads)
endif()
add_unit_test(4 no_memory EACH_BACKEND LINK starved_library)

# Two files of the loop again, with three of their calls sent to races.c.
if(3 IN_LIST IOLOOP_STAGES)
  set(folder "${IOLOOP_ROOT}/${IOLOOP_STAGE_3}/reference/loop")
  add_library(pausing_loop OBJECT "${folder}/ioloop.c" "${folder}/callbacks.c")
  target_compile_definitions(pausing_loop PRIVATE
    ioloop_waker_wake=pausing_wake realloc=pausing_realloc free=checked_free)
  target_link_libraries(pausing_loop PUBLIC stage3_library)
endif()
add_unit_test(3 races LINK pausing_loop)

add_subdirectory(recording)
