# The benchmarks, for Linux. The target `bench` makes an optimised build of its own and runs them.
if(NOT IOLOOP_START STREQUAL IOLOOP_ROOT OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

set(folder "${IOLOOP_BUILD}/bench")
add_custom_target(bench
  COMMAND "${CMAKE_COMMAND}" -S "${IOLOOP_ROOT}" -B "${folder}" -G "${CMAKE_GENERATOR}"
          -DCMAKE_BUILD_TYPE=Release -DIOLOOP_BENCH=ON
  COMMAND "${CMAKE_COMMAND}" --build "${folder}" --target benchmark
  COMMAND "${folder}/bin/benchmark" --svg "${folder}"
  USES_TERMINAL VERBATIM)

option(IOLOOP_BENCH "Build bin/benchmark, with each peer that is installed" OFF)
if(NOT IOLOOP_BENCH)
  return()
endif()

add_executable(benchmark main.c contest.c loops.c fetchers.c servers.c plot.c
                         ../../examples/steady_client.c)
target_include_directories(benchmark PRIVATE ../../examples)
target_link_libraries(benchmark PRIVATE canvas m)
target_compile_definitions(benchmark PRIVATE
  "WITH_TORNADO=\"${CMAKE_CURRENT_SOURCE_DIR}/loops/with_tornado.py\"")

put_in_bin(benchmark)

add_executable(usage usage.c)
add_dependencies(benchmark usage threads hello_server dev_server supervised_server)
foreach(stage IN LISTS IOLOOP_STAGES)
  add_dependencies(benchmark ${IOLOOP_STAGE_${stage}})
endforeach()

function(add_loop name library)
  add_executable(loop_${name} loops/${name}.c loops/work.c)
  target_link_libraries(loop_${name} PRIVATE ${library} Threads::Threads)
  put_in_bin(loop_${name})
  add_dependencies(benchmark loop_${name})
endfunction()

# A peer is linked statically, as ours is, so that neither pays for calls into a shared library.
function(add_peer name)
  find_library(IOLOOP_${name} NAMES ${ARGN})
  if(IOLOOP_${name})
    add_loop(${name} "${IOLOOP_${name}};m;${CMAKE_DL_LIBS}")
  endif()
endfunction()

add_loop(ours stage4_library)
add_peer(libev libev.a ev)
add_peer(libuv libuv_a.a libuv.a uv)
add_peer(libevent libevent_core.a event_core)
