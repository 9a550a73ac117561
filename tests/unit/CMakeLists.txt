add_library(fault STATIC fault.c)
target_include_directories(fault PUBLIC .)
target_link_libraries(fault PUBLIC Threads::Threads)

add_library(unit STATIC unit.c)
target_link_libraries(unit PUBLIC harness_kit fault)

# intercept(VARIABLE PREFIX calls...) adds to VARIABLE the compiler options that send each call to
# PREFIX_call. The prefix of fault.c's stubs is `stub`.
function(intercept variable prefix)
  list(TRANSFORM ARGN REPLACE "^(.+)$" "-D\\1=${prefix}_\\1" OUTPUT_VARIABLE options)
  set(${variable} ${${variable}} -U_FORTIFY_SOURCE ${options} PARENT_SCOPE)
endfunction()

set(backends select poll)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND backends epoll)
endif()
if(CMAKE_SYSTEM_NAME MATCHES "^(Darwin|FreeBSD)$" OR IOLOOP_LIBKQUEUE)
  list(APPEND backends kqueue)
endif()
set(IOLOOP_BACKENDS ${backends} CACHE INTERNAL "")

# Registers the program NAME_test, with any arguments that follow, once for each of `backends`.
function(register_unit_test stage name backends)
  foreach(backend IN LISTS backends)
    string(REPLACE ".default" "" test stage${stage}.unit.${name}.${backend})
    string(REPLACE "default" "" backend "${backend}")
    add_test(NAME ${test} COMMAND ${name}_test ${ARGN})
    set_tests_properties(${test} PROPERTIES LABELS "stage${stage};unit" SKIP_RETURN_CODE 77
                         ENVIRONMENT "IOLOOP_BACKEND=${backend};IOLOOP_TRACE=;IOLOOP_RECORD=")
  endforeach()
endfunction()

# add_unit_test(STAGE NAME [EACH_BACKEND] LINK libraries...) builds NAME.c as NAME_test.
function(add_unit_test stage name)
  cmake_parse_arguments(the "EACH_BACKEND" "" "LINK" ${ARGN})
  if(NOT stage IN_LIST IOLOOP_STAGES)
    return()
  endif()
  add_executable(${name}_test ${name}.c)
  target_link_libraries(${name}_test PRIVATE unit ${the_LINK})
  if(the_EACH_BACKEND)
    register_unit_test(${stage} ${name} "${IOLOOP_BACKENDS}")
  else()
    register_unit_test(${stage} ${name} default)
  endif()
endfunction()

# test_reference(N FILES names... FLAGS options... [FAKE_CLOCK] [EACH_BACKEND] [EXCEPT parts...]
#                [POLL_ONLY parts...] [EXPLORED])
# follows add_lab in a lab.cmake. It runs the lab's parts on the reference, as stageN.unit.labN. The
# reference's FILES are compiled with FLAGS, as a learner's files are. Parts that run a whole program
# are left out, because the harness runs the reference's programs. EXPLORED runs the explored parts
# in place of the others, as stageN.unit.labN_orders.
function(test_reference stage)
  cmake_parse_arguments(the "EACH_BACKEND;FAKE_CLOCK;EXPLORED" "" "FILES;FLAGS;EXCEPT;POLL_ONLY" ${ARGN})
  set(name lab${stage})
  set(choice --all-but)
  if(the_EXPLORED)
    set(name lab${stage}_orders)
    set(choice --explored)
  endif()
  stage_files(files ${stage} LIBRARY FETCHER PROGRAM)
  list(JOIN the_FILES "|" names)
  list(FILTER files INCLUDE REGEX "/(${names})$")
  add_executable(${name}_test ${files})
  set_target_properties(${name}_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name}_test PRIVATE ${the_FLAGS})
  target_link_libraries(${name}_test PRIVATE check_lab${stage})
  if(the_FAKE_CLOCK)
    target_link_libraries(${name}_test PRIVATE fake_clock)
  endif()
  set(backends default)
  if(the_EACH_BACKEND)
    register_unit_test(${stage} ${name} poll ${choice} ${the_EXCEPT})
    set(backends ${IOLOOP_BACKENDS})
    list(REMOVE_ITEM backends poll)
  endif()
  register_unit_test(${stage} ${name} "${backends}" ${choice} ${the_EXCEPT} ${the_POLL_ONLY})
endfunction()

include(fetcher.cmake)

add_unit_test(2 selector EACH_BACKEND LINK stage2_library)
add_unit_test(2 standard_fd LINK stage2_library)
add_unit_test(5 input EACH_BACKEND LINK stage5_library)
add_unit_test(3 loop EACH_BACKEND LINK fake_clock)
add_unit_test(3 timeouts EACH_BACKEND LINK fake_clock)
add_unit_test(3 waking EACH_BACKEND LINK stage3_library)
add_unit_test(3 model EACH_BACKEND LINK fake_clock)
add_unit_test(3 trace LINK fake_clock)
add_unit_test(4 macros LINK stage4_library fake_clock)
add_unit_test(5 autoreload LINK stage5_library fake_clock ${CMAKE_DL_LIBS})
if(TARGET autoreload_test)
  target_compile_definitions(autoreload_test PRIVATE "ANY_LIBRARY=\"$<TARGET_FILE:early_rename>\"")
endif()

# The library again, with its allocations sent to the stubs.
if(4 IN_LIST IOLOOP_STAGES)
  stage_files(files 4 LIBRARY)
  add_library(stubbed_library STATIC ${files})
  target_include_directories(stubbed_library PUBLIC
    $<TARGET_PROPERTY:stage4_library,INTERFACE_INCLUDE_DIRECTORIES>)
  intercept(allocations stub malloc calloc realloc)
  target_compile_options(stubbed_library PRIVATE ${allocations})
  target_link_libraries(stubbed_library PUBLIC fault)
endif()
add_unit_test(4 no_memory EACH_BACKEND LINK stubbed_library)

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
