cmake_minimum_required(VERSION 3.16)
project(stage4_periodic C)

# The reference needs the rest of the repository. mini.c builds wherever this folder is copied.
include(../.cmake/stage.cmake OPTIONAL RESULT_VARIABLE in_repository)
if(NOT in_repository)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
endif()

add_executable(mini4 mini.c)
target_link_libraries(mini4 PRIVATE -pthread)

if(in_repository)
  add_stage(4)
  add_on_library(mini4 mini.c 4)
endif()
