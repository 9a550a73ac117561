# Another project. The package tests copy it out of the checkout and build it there.
cmake_minimum_required(VERSION 3.16)
project(ticker C)

if(FETCH) # the arguments that say where from
  include(FetchContent)
  FetchContent_Declare(ioloop ${FETCH})
  FetchContent_MakeAvailable(ioloop)
else()
  find_package(ioloop ${VERSION} REQUIRED)
endif()

add_executable(ticker main.c)
target_link_libraries(ticker PRIVATE ioloop::ioloop)

# For the tests: everything that has reached this project's own program.
file(GENERATE OUTPUT settings.txt CONTENT "\
build type: $<CONFIG>
flags: ${CMAKE_C_FLAGS}$<TARGET_PROPERTY:ticker,COMPILE_DEFINITIONS>${CMAKE_C_STANDARD}
include path: $<TARGET_PROPERTY:ticker,INCLUDE_DIRECTORIES>
options: $<TARGET_PROPERTY:ticker,COMPILE_OPTIONS>
")
