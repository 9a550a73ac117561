cmake_minimum_required(VERSION 3.16)
project(stage1_blocking C)

# The reference needs the rest of the repository. mini.c builds wherever this folder is copied.
include(../.cmake/stage.cmake OPTIONAL RESULT_VARIABLE in_repository)
if(NOT in_repository)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
endif()

add_executable(mini1 mini.c)
target_link_libraries(mini1 PRIVATE -pthread)

if(in_repository)
  add_stage(1 OWN reference/fetcher/blocking_fetch.c reference/fetcher/blocking_fetch.h)
endif()
