cmake_minimum_required(VERSION 3.16)
project(stage3_ioloop C)

# The reference needs the rest of the repository. mini.c builds wherever this folder is copied.
include(../.cmake/stage.cmake OPTIONAL RESULT_VARIABLE in_repository)
if(NOT in_repository)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
endif()

add_executable(mini3 mini.c)
target_link_libraries(mini3 PRIVATE -pthread)

if(in_repository)
  add_stage(3)
  add_on_library(mini3 mini.c 3)
endif()
