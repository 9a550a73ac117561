# A program with a plugin. The package tests copy it out of the checkout and build it there.
cmake_minimum_required(VERSION 3.16)
project(host C)

add_subdirectory("${FROM}" ioloop)

add_library(plugin MODULE plugin.c)
target_link_libraries(plugin PRIVATE ioloop::ioloop)

add_library(other SHARED other.c)

add_executable(host host.c)
target_link_libraries(host PRIVATE ioloop::ioloop other ${CMAKE_DL_LIBS})
target_compile_definitions(host PRIVATE "PLUGIN=\"$<TARGET_FILE:plugin>\"")
add_dependencies(host plugin)
