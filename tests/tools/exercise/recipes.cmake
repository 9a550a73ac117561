# For each exercise and lab, writes a recipe: what the runner needs in order to build a learner's
# files. Each line of a recipe is a key, a space and a value. engine.h lists the keys.

set(recipes "${IOLOOP_BUILD}/exercises")

# ---- What a learner's file is compiled with ----

# A mark must not depend on the builder's flags: -O2 can remove a double free. So in this folder and
# for a learner's files, only these are kept: flags that choose the machine, and flags that linking
# needs because the libraries were compiled with them.
string(REGEX MATCHALL " (-m(32|64|x32|abi=[^ ]+)|--(sysroot|target)=[^ ]+|-(arch|isysroot|target) [^ ]+)"
  machine_flags " ${CMAKE_C_FLAGS}")
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(REGEX MATCHALL " (-fsanitize=[^ ]+|-flto[^ ]*|-fuse-ld=[^ ]+|--coverage|-fprofile-(arcs|generate))"
  link_flags " ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${CMAKE_EXE_LINKER_FLAGS}")
string(JOIN "" CMAKE_C_FLAGS ${machine_flags})
string(JOIN "" CMAKE_EXE_LINKER_FLAGS ${link_flags})
set(CMAKE_C_FLAGS_${type} "-g -O0")
set(CMAKE_SHARED_LINKER_FLAGS "")
separate_arguments(link_flags NATIVE_COMMAND "${CMAKE_EXE_LINKER_FLAGS}")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND link_flags -no-pie) # a program at a random address may be where ASan needs its heap
endif()

set(asan_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
set(tsan_flags -fsanitize=thread "--include=${IOLOOP_ROOT}/.cmake/tsan_signals.h")
if(NOT CMAKE_CROSSCOMPILING AND NOT IOLOOP_SANITIZE)
  include(CheckCSourceCompiles) # whether they run is for the probes to say
  string(JOIN " " CMAKE_REQUIRED_FLAGS ${asan_flags})
  check_c_source_compiles("int main(void) { return 0; }" IOLOOP_SANITIZERS_WORK)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
  check_c_source_compiles("int main(void) { return 0; }" IOLOOP_TSAN_WORKS)
  unset(CMAKE_REQUIRED_FLAGS)
endif()
if(NOT IOLOOP_SANITIZE STREQUAL "address" AND (IOLOOP_SANITIZE OR NOT IOLOOP_SANITIZERS_WORK))
  set(asan_flags "")
endif()
if(IOLOOP_SANITIZE OR IOLOOP_COVERAGE OR NOT IOLOOP_TSAN_WORKS)
  set(tsan_flags "")
endif()

separate_arguments(machine_flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
separate_arguments(compiler_arguments NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1}")
set(compiler "${CMAKE_C_COMPILER}" ${compiler_arguments} ${machine_flags} ${IOLOOP_INSTRUMENT}
  -std=gnu11 -O0 -gdwarf-4 -pthread -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(answer_flags -Wno-format-truncation) # the tasks say how long a text can be
  list(APPEND compiler ${answer_flags})
  if(IOLOOP_COVERAGE) # gcov's line numbers do not matter in a learner's file
    list(APPEND compiler -Wno-coverage-invalid-line-number)
  endif()
endif()
if(CMAKE_OSX_SYSROOT)
  list(APPEND compiler -isysroot "${CMAKE_OSX_SYSROOT}")
endif()

# GNU ar and nm spend most of their time loading plugins, which only -flto needs.
foreach(tool IN ITEMS AR NM)
  set(command_${tool} "${CMAKE_${tool}}")
  execute_process(COMMAND ${command_${tool}} --plugin /dev/null --version
    OUTPUT_VARIABLE version ERROR_QUIET)
  if(version MATCHES "^GNU " AND NOT link_flags MATCHES "-flto"
     AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    list(APPEND command_${tool} --plugin /dev/null)
  endif()
endforeach()

# The runner runs probe_NAME to learn whether that sanitizer works at the moment.
function(add_probe name)
  if(ARGN)
    add_executable(probe_${name} engine/probe.c)
    set_target_properties(probe_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${recipes}")
    target_compile_options(probe_${name} PRIVATE ${ARGN})
    target_link_options(probe_${name} PRIVATE ${ARGN} ${link_flags})
    add_dependencies(exercise probe_${name})
  else()
    file(REMOVE "${recipes}/probe_${name}")
  endif()
endfunction()

# ---- What it is linked with ----

# Adds these targets to `found`, with all that they link, leaving out those that have no code.
function(find_libraries)
  foreach(target IN LISTS ARGN)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" target "${target}")
    if(NOT TARGET ${target} OR target IN_LIST found)
      continue()
    endif()
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      list(APPEND found ${target})
    endif()
    get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
    find_libraries(${links})
  endforeach()
  set(found ${found} PARENT_SCOPE)
endfunction()

# TARGET_tsan is TARGET compiled for TSan, which must see every lock and atomic in a program.
function(add_tsan_twin target)
  if(TARGET ${target}_tsan)
    return()
  endif()
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(TRANSFORM sources PREPEND "${folder}/" REGEX "^[^/]")
  add_library(${target}_tsan OBJECT ${sources})
  set_target_properties(${target}_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF
    INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>"
    COMPILE_DEFINITIONS "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  target_compile_options(${target}_tsan PRIVATE ${tsan_flags})
endfunction()

# ---- Writing a recipe ----

# These three add lines to the variable `recipe`.
function(add_lines key)
  foreach(value IN LISTS ARGN)
    string(APPEND recipe "${key} ${value}\n")
  endforeach()
  set(recipe "${recipe}" PARENT_SCOPE)
endfunction()

function(add_objects key)
  foreach(target IN LISTS ARGN)
    add_lines(${key} "$<JOIN:$<TARGET_OBJECTS:${target}>,\n${key} >")
    add_dependencies(exercise ${target})
  endforeach()
  set(recipe "${recipe}" PARENT_SCOPE)
endfunction()

function(add_linking name objects libraries)
  set(found "")
  find_libraries(${libraries})
  add_objects(${name}.object ${objects})
  add_objects(${name}.member ${found})
  if(name STREQUAL "check" AND tsan_flags AND has_threads)
    foreach(target IN LISTS objects found)
      add_tsan_twin(${target})
    endforeach()
    list(TRANSFORM objects APPEND _tsan)
    list(TRANSFORM found APPEND _tsan)
    add_objects(check_tsan.object ${objects})
    add_objects(check_tsan.member ${found})
  endif()
  set(recipe "${recipe}" PARENT_SCOPE)
endfunction()

# What exercises and labs share. It reads id, stage, folder, checks, headers and add_lab's arguments.
function(write_recipe)
  list(TRANSFORM arg_FILES PREPEND "${folder}/" OUTPUT_VARIABLE starters)
  list(TRANSFORM arg_GIVEN PREPEND "${folder}/")
  set(libraries ${arg_LINKS} check_helpers${stage})

  file(GLOB hidden CONFIGURE_DEPENDS "${folder}/hidden/*.c")
  if(hidden) # hidden/check.c includes the other one
    list(REMOVE_ITEM checks "${folder}/check.c")
    list(APPEND checks ${hidden})
  endif()
  file(GLOB check_headers "${folder}/check*.h")
  set(has_threads "")
  foreach(file IN LISTS checks check_headers ITEMS "${folder}/check.c")
    if(EXISTS "${file}")
      file(STRINGS "${file}" lines REGEX "\\.threads")
      string(APPEND has_threads "${lines}")
    endif()
  endforeach()
  if(NOT has_threads) # then no build for TSan is made, until the check changes
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${checks})
  endif()
  add_library(check_${id} OBJECT ${checks})
  target_include_directories(check_${id} PUBLIC "${folder}")
  target_link_libraries(check_${id} PUBLIC ${libraries})
  add_library(starter_${id} OBJECT ${starters})
  target_link_libraries(starter_${id} PRIVATE check_${id})
  if(arg_OWN_MAIN OR arg_PROGRAMS) # a skeleton is unfinished on purpose
    target_compile_options(starter_${id} PRIVATE -Wno-unused-parameter -Wno-pedantic)
  endif()
  if(arg_GIVEN)
    add_library(given_${id} OBJECT ${arg_GIVEN})
    target_link_libraries(given_${id} PRIVATE check_${id})
    add_objects(given given_${id})
    set(given given_${id})
  endif()
  file(GLOB_RECURSE solutions CONFIGURE_DEPENDS "${folder}/answers/*.c")
  if(IOLOOP_WERROR AND solutions) # for the warnings and the linter
    add_library(solution_${id} OBJECT ${solutions})
    target_link_libraries(solution_${id} PRIVATE check_${id})
    target_compile_options(solution_${id} PRIVATE ${answer_flags})
  endif()

  add_lines(folder "${folder}")
  add_lines(stage ${stage})
  add_lines(file ${arg_FILES})
  add_lines(header ${headers} ${arg_HEADERS})
  add_lines(replaces ${arg_REPLACES})
  add_lines(compiler ${compiler})
  add_lines(link_flag ${link_flags})
  add_lines(asan_flag ${asan_flags})
  add_lines(tsan_flag ${tsan_flags})
  add_lines(explore_flag ${IOLOOP_EXPLORE})
  add_lines(ar ${command_AR})
  add_lines(nm ${command_NM})
  add_lines(flag ${arg_FLAGS}
    "-I$<JOIN:$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:check_${id},INCLUDE_DIRECTORIES>>,\nflag -I>")
  add_lines(check_flag ${arg_CHECK_FLAGS})
  add_objects(starter starter_${id})
  add_objects(leak_finder leak_finder)
  set(objects check_${id} ${given})
  if(arg_FAKE_CLOCK)
    list(APPEND objects fake_clock)
  endif()
  add_linking(check "${objects}" "${libraries}")

  add_lines(own_main ${arg_OWN_MAIN})
  add_lines(program ${arg_OWN_MAIN} ${arg_PROGRAMS})
  if(arg_OWN_MAIN)
    set(links ${arg_LINKS} stage${stage}_library)
    foreach(target IN LISTS arg_CHECK_OBJECTS)
      get_property(more TARGET ${target} PROPERTY LINK_LIBRARIES)
      list(APPEND links ${more})
    endforeach()
    add_linking(${arg_OWN_MAIN} "" "${links}")
    add_objects(check_object ${arg_CHECK_OBJECTS})
  endif()
  foreach(program IN LISTS arg_PROGRAMS)
    get_target_property(links ${program} LINK_LIBRARIES)
    add_linking(${program} ${program} "${links}")
  endforeach()
  foreach(name IN ITEMS mini mini_server) # the chapter's programs, with the library for their loop
    string(REGEX REPLACE "^mini$" mini${stage} program ${name})
    if(arg_PROGRAMS AND TARGET ${program}_on_library AND (name STREQUAL "mini" OR stage GREATER 2))
      get_target_property(links ${program}_on_library LINK_LIBRARIES)
      add_lines(program ${name})
      add_linking(${name} ${program}_on_library "${links}")
    endif()
  endforeach()
  file(GENERATE OUTPUT "${recipes}/${id}.txt" CONTENT "${recipe}")
  set(stage_of_${id} ${stage} CACHE INTERNAL "")
endfunction()

# ---- Exercises and labs; each adds its ID to the variable `index` ----

function(add_exercise stage folder)
  if(NOT IS_DIRECTORY "${folder}" OR NOT folder MATCHES "/([0-9]+\\.[0-9]+)_([a-z0-9_]+)$")
    return()
  endif()
  set(id ${CMAKE_MATCH_1})
  set(arg_FILES ${CMAKE_MATCH_2}.c)
  set(headers "${folder}/${CMAKE_MATCH_2}.h")
  set(checks "${folder}/check.c")
  if(stage GREATER 2)
    set(arg_FAKE_CLOCK TRUE)
  endif()
  write_recipe()
  set(index ${index} ${id} PARENT_SCOPE)
endfunction()

# Replaces each name in the variable `names` by the path of that reference file, less `prefix`.
function(find_in_reference names prefix)
  set(paths "")
  foreach(file IN LISTS ${names})
    get_filename_component(name "${file}" NAME)
    file(GLOB path "${IOLOOP_ROOT}/stage[1-${stage}]_*/reference/*/${name}")
    if(NOT path)
      message(FATAL_ERROR "add_lab: the reference of stage ${stage} has no ${name}")
    endif()
    string(REPLACE "${prefix}" "" path "${path}")
    list(APPEND paths "${path}")
  endforeach()
  set(${names} ${paths} PARENT_SCOPE)
endfunction()

# The one call in a lab's lab.cmake. README.md, beside this file, explains the arguments.
function(add_lab)
  cmake_parse_arguments(arg "FAKE_CLOCK" "OWN_MAIN"
    "FILES;REPLACES;HEADERS;GIVEN;LINKS;PROGRAMS;FLAGS;CHECK_FLAGS;CHECK_OBJECTS" ${ARGN})
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES)
    message(FATAL_ERROR "add_lab needs FILES, and does not know '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  find_in_reference(arg_HEADERS "")
  find_in_reference(arg_REPLACES "${IOLOOP_ROOT}/${IOLOOP_STAGE_${stage}}/")
  file(GLOB checks CONFIGURE_DEPENDS "${folder}/check*.c")
  file(GLOB headers CONFIGURE_DEPENDS "${folder}/*.h")
  list(FILTER headers EXCLUDE REGEX "/check[^/]*$")
  add_dependencies(exercise stepper) # for `exercise run ID --out FILE`
  set(recipe "lab yes\n")
  write_recipe()
endfunction()

function(find_lab id stage folder)
  file(GLOB description CONFIGURE_DEPENDS "${folder}/lab.cmake")
  if(description)
    include("${description}")
    set(index ${index} ${id} PARENT_SCOPE)
  endif()
endfunction()

function(write_index name)
  list(JOIN index "\n" text)
  file(WRITE "${recipes}/${name}" "${text}\n")
endfunction()

function(add_proofs id)
  set(test stage${stage_of_${id}}.exercise.${id})
  add_test(NAME ${test} COMMAND exercise_proof ${id})
  add_test(NAME ${test}.wrong COMMAND exercise_proof ${id} wrong CONFIGURATIONS full)
  add_test(NAME ${test}.valgrind COMMAND exercise_proof ${id} valgrind CONFIGURATIONS full)
  set_tests_properties(${test} ${test}.wrong ${test}.valgrind PROPERTIES
    LABELS "stage${stage_of_${id}};exercises" SKIP_RETURN_CODE 77)
  if(IOLOOP_SANITIZE STREQUAL "thread" AND id MATCHES "^lab")
    # A lab's last step runs the harness, whose server has a thread for each of 1,000 connections.
    set_tests_properties(${test} PROPERTIES ENVIRONMENT HARNESS_TIME_SCALE=4)
  endif()
endfunction()
