cmake_minimum_required(VERSION 3.16)
project(stage2_selector C)

# The reference needs the rest of the repository. mini.c builds wherever this folder is copied.
include(../.cmake/stage.cmake OPTIONAL RESULT_VARIABLE in_repository)
if(NOT in_repository)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
endif()

add_executable(mini2 mini.c)
target_link_libraries(mini2 PRIVATE -pthread)

if(in_repository)
  add_stage(2 OWN reference/fetcher/selector_fetch.c reference/fetcher/selector_fetch.h)
  add_on_library(mini2 mini.c 2)
endif()
