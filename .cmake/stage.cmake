# add_stage, the one call in each stage's CMakeLists.txt.

include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/settings.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/check.cmake")

# add_stage(N [OWN files...]) builds a stage's reference from the folder reference/:
#
#   loop/      what it adds to the event loop library: the target stageN_library
#   observer/  the part of that target that writes the trace and the recording
#   fetcher/   what it adds to the fetcher: the target stageN_fetcher
#   main.c     its program
#
# Each of the two targets brings those of the earlier stages with it, and their include paths.
# OWN names files in fetcher/ that later stages replace, and so do not inherit.
macro(add_stage number)
  add_stage_targets(${number} ${ARGN})
  if(IOLOOP_TOP_LEVEL AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/examples/CMakeLists.txt")
    add_subdirectory(examples)
  endif()
  if(CMAKE_CURRENT_SOURCE_DIR STREQUAL IOLOOP_START) # this stage is being built alone
    set(IOLOOP_STAGES ${number})
    add_tests()
  endif()
endmacro()

function(add_stage_targets number)
  cmake_parse_arguments(files "" "" "OWN" ${ARGN})
  set(files_PROGRAM reference/main.c ${files_OWN})
  file(GLOB files_LIBRARY RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
       reference/loop/*.[ch] reference/observer/*.[ch])
  file(GLOB files_FETCHER RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS
       reference/fetcher/*.[ch])
  list(REMOVE_ITEM files_FETCHER ${files_PROGRAM})
  set(name ${IOLOOP_STAGE_${number}})
  math(EXPR before "${number} - 1")
  if(before AND NOT TARGET stage${before}_library)
    add_subdirectory(../${IOLOOP_STAGE_${before}} ${IOLOOP_STAGE_${before}} EXCLUDE_FROM_ALL)
  endif()

  foreach(kind IN ITEMS PROGRAM FETCHER LIBRARY)
    list(TRANSFORM files_${kind} PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
    set_property(GLOBAL PROPERTY IOLOOP_${kind}_${number} ${files_${kind}})
  endforeach()

  add_library(stage${number}_library STATIC ${files_LIBRARY})
  target_include_directories(stage${number}_library PUBLIC reference/loop)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/reference/observer")
    target_include_directories(stage${number}_library PUBLIC reference/observer)
  endif()
  target_link_libraries(stage${number}_library PUBLIC Threads::Threads)
  if(files_FETCHER)
    add_library(stage${number}_fetcher STATIC ${files_FETCHER})
    target_include_directories(stage${number}_fetcher PUBLIC reference/fetcher)
    set(reach PUBLIC)
  else()
    add_library(stage${number}_fetcher INTERFACE)
    set(reach INTERFACE)
  endif()
  target_link_libraries(stage${number}_fetcher ${reach} stage${number}_library)
  if(before)
    target_link_libraries(stage${number}_library PUBLIC stage${before}_library)
    target_link_libraries(stage${number}_fetcher ${reach} stage${before}_fetcher)
  endif()
  add_executable(${name} ${files_PROGRAM})
  target_link_libraries(${name} PRIVATE stage${number}_fetcher)
  add_standalone(${number})
endfunction()

# add_on_library(name source N) builds a program that was written for mini_loop.h, unchanged, on
# stage N's library. The target is NAME_on_library.
function(add_on_library name source number)
  if(NOT IOLOOP_TESTS)
    return()
  endif()
  add_executable(${name}_on_library ${source})
  target_compile_options(${name}_on_library PRIVATE
    "--include=${IOLOOP_ROOT}/${IOLOOP_STAGE_${number}}/reference/mini_loop.h")
  target_link_libraries(${name}_on_library PRIVATE stage${number}_library)
  set_target_properties(${name}_on_library PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${IOLOOP_TEST_BIN}")
endfunction()

# stage_files(result N kinds...) lists the files of those kinds that stage N is made of, inherited
# ones included. Tests use it to compile a stage in a special way.
function(stage_files result number)
  set(all)
  foreach(kind IN LISTS ARGN)
    foreach(stage RANGE 1 ${number})
      get_property(files GLOBAL PROPERTY IOLOOP_${kind}_${stage})
      if(stage EQUAL number OR NOT kind STREQUAL "PROGRAM")
        list(APPEND all ${files})
      endif()
    endforeach()
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# The target `standalone` writes one flat folder for each stage. A copy that differs from its source
# may be a learner's work, so the script leaves it alone.
function(add_standalone number)
  if(NOT IOLOOP_TOP_LEVEL)
    return()
  endif()
  if(NOT TARGET standalone)
    add_custom_target(standalone)
  endif()
  stage_files(files ${number} PROGRAM FETCHER LIBRARY)
  list(APPEND files "${IOLOOP_VERSION_HEADER}")
  list(JOIN files "$<SEMICOLON>" files)
  add_custom_target(standalone${number}
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}"
            "-DFOLDER=${IOLOOP_BUILD}/standalone/${IOLOOP_STAGE_${number}}"
            -P "${IOLOOP_ROOT}/.cmake/standalone.cmake"
    VERBATIM)
  add_dependencies(standalone standalone${number})
endfunction()
