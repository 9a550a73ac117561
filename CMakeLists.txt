cmake_minimum_required(VERSION 3.16)
project(ioloop C)

include(.cmake/stage.cmake)

set(IOLOOP_STAGES 1 2 3 4 5)
foreach(number IN LISTS IOLOOP_STAGES)
  add_subdirectory(${IOLOOP_STAGE_${number}})
endforeach()

include(.cmake/package.cmake)
add_tests()
