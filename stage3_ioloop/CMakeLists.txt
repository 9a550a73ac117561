cmake_minimum_required(VERSION 3.16)
project(stage3_ioloop C)

# The reference needs the rest of the repository. mini.c builds wherever this folder is copied.
include(../.cmake/stage.cmake OPTIONAL RESULT_VARIABLE in_repository)
if(NOT in_repository)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
endif()

add_executable(mini3 mini.c)
target_link_libraries(mini3 PRIVATE -pthread)
add_executable(mini_server examples/mini_server.c)
target_link_libraries(mini_server PRIVATE -pthread)
add_executable(idle_clients examples/idle_clients.c)

if(in_repository)
  add_stage(3)
  add_on_library(mini3 mini.c 3)
  add_on_library(mini_server examples/mini_server.c 3)
  if(TARGET mini_server_on_library) # examples/README.md runs it
    set_target_properties(mini_server_on_library PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "${IOLOOP_BIN}")
  endif()
endif()
