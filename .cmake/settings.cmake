# The options and compiler settings of every build, whether it starts at the top or in a stage.

get_filename_component(IOLOOP_ROOT "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(IOLOOP_VERSION 1.2.0)
set(IOLOOP_START "${PROJECT_SOURCE_DIR}") # the folder in which this build started
set(IOLOOP_BIN "${PROJECT_BINARY_DIR}/bin")
set(IOLOOP_TEST_BIN "${PROJECT_BINARY_DIR}/tests/bin")
set(IOLOOP_BUILD "${PROJECT_BINARY_DIR}")
set(IOLOOP_STAGE_1 stage1_blocking)
set(IOLOOP_STAGE_2 stage2_selector)
set(IOLOOP_STAGE_3 stage3_ioloop)
set(IOLOOP_STAGE_4 stage4_periodic)
set(IOLOOP_STAGE_5 stage5_autoreload)

set(IOLOOP_VERSION_HEADER "${IOLOOP_BUILD}/version/version.h")
file(GENERATE OUTPUT "${IOLOOP_VERSION_HEADER}" CONTENT "#define IOLOOP_VERSION \"${IOLOOP_VERSION}\"\n")
include_directories("${IOLOOP_BUILD}/version")

# Inside another project (FetchContent), that project chooses the build type and wants no tests.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" IOLOOP_TOP_LEVEL)
if(IOLOOP_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Debug CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()

option(IOLOOP_TESTS "Build the tests, the tour and the exercise runner" ${IOLOOP_TOP_LEVEL})
option(IOLOOP_WERROR "Treat warnings as errors" OFF)
option(IOLOOP_COVERAGE "Count executed lines, for gcov" OFF)
set(IOLOOP_SANITIZE "" CACHE STRING "address (ASan and UBSan), thread (TSan), or empty")
set(IOLOOP_LIBKQUEUE "" CACHE PATH "Where libkqueue is installed, to run the kqueue back end on Linux")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON) # without them, libc's headers hide POSIX
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${IOLOOP_BIN}")
set(CMAKE_EXPORT_COMPILE_COMMANDS ${IOLOOP_TOP_LEVEL})
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

add_compile_options(
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
  -Wformat=2 -Wundef -Wvla -Wwrite-strings)
if(IOLOOP_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-fdebug-default-version=4) # Valgrind 3.19 cannot read clang's DWARF 5
endif()

if(IOLOOP_SANITIZE STREQUAL "address")
  set(IOLOOP_INSTRUMENT -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(IOLOOP_SANITIZE STREQUAL "thread")
  set(IOLOOP_INSTRUMENT -fsanitize=thread "--include=${CMAKE_CURRENT_LIST_DIR}/tsan_signals.h")
elseif(IOLOOP_SANITIZE)
  message(FATAL_ERROR "IOLOOP_SANITIZE is '${IOLOOP_SANITIZE}'; use address or thread")
endif()
if(IOLOOP_COVERAGE)
  list(APPEND IOLOOP_INSTRUMENT --coverage -fprofile-update=atomic)
endif()
add_compile_options(${IOLOOP_INSTRUMENT})
add_link_options(${IOLOOP_INSTRUMENT})

if(IOLOOP_LIBKQUEUE)
  add_compile_definitions(IOLOOP_LIBKQUEUE)
  include_directories(SYSTEM "${IOLOOP_LIBKQUEUE}/include/kqueue")
  link_directories("${IOLOOP_LIBKQUEUE}/lib")
  link_libraries(kqueue)
endif()
