# bin/exercise, and for each exercise a recipe: the command that links a learner's file with the
# check and the stages, a word a line. The exercises are found by their folders' names.

set(recipes "${IOLOOP_BUILD}/exercises")

# ---- What a learner's file is compiled with ----

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
if(NOT CMAKE_CROSSCOMPILING AND NOT IOLOOP_SANITIZE)
  include(CheckCSourceRuns)
  string(JOIN " " CMAKE_REQUIRED_FLAGS ${sanitizers})
  check_c_source_runs("int main(void) { return 0; }" IOLOOP_SANITIZERS_WORK)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
  check_c_source_runs("int main(void) { return 0; }" IOLOOP_TSAN_WORKS)
  unset(CMAKE_REQUIRED_FLAGS)
endif()
if(IOLOOP_SANITIZE OR NOT IOLOOP_SANITIZERS_WORK)
  set(sanitizers "") # in the first case, IOLOOP_INSTRUMENT brings them
endif()
separate_arguments(user_flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
set(compiler "${CMAKE_C_COMPILER}" ${user_flags} ${IOLOOP_INSTRUMENT} -std=gnu11 -gdwarf-4 -pthread
             -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  list(APPEND compiler -Wno-format-truncation) # the tasks say how long a text can be
endif()
if(CMAKE_OSX_SYSROOT)
  list(APPEND compiler -isysroot "${CMAKE_OSX_SYSROOT}")
endif()

# ---- What it is linked with ----

add_library(check_kit STATIC kit/part.c kit/in_order.c)
target_include_directories(check_kit PUBLIC kit)
target_link_libraries(check_kit PUBLIC harness_kit unit)

set(stage1 "${IOLOOP_ROOT}/${IOLOOP_STAGE_1}")
add_library(check_page STATIC "${stage1}/exercises/page.c" "${stage1}/fetcher/blocking_fetch.c")
target_include_directories(check_page PUBLIC "${stage1}/exercises")
target_link_libraries(check_page PUBLIC stage1_fetcher)

# TARGET_tsan is TARGET compiled for TSan, which must see every lock and atomic in a program.
function(add_tsan_twin target kind)
  if(TARGET ${target}_tsan)
    return()
  endif()
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(TRANSFORM sources PREPEND "${folder}/" REGEX "^[^/]")
  add_library(${target}_tsan ${kind} ${sources})
  set_target_properties(${target}_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF
    INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>"
    COMPILE_DEFINITIONS "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  target_compile_options(${target}_tsan PRIVATE -fsanitize=thread
    "--include=${IOLOOP_ROOT}/.cmake/tsan_signals.h")
  add_dependencies(exercise ${target}_tsan)
endfunction()
set_source_files_properties("${IOLOOP_ROOT}/${IOLOOP_STAGE_3}/loop/ioloop.c"
  PROPERTIES COMPILE_DEFINITIONS selector_select=fake_clock_select)

# The libraries for a stage's exercises, each ahead of those that it uses.
function(list_libraries result stage)
  set(libraries stage1_fetcher stage1_library check_kit harness_kit unit)
  if(stage EQUAL 1)
    list(PREPEND libraries check_page)
  endif()
  foreach(number IN ITEMS 2 3 4 5)
    if(number LESS_EQUAL stage)
      list(PREPEND libraries stage${number}_library)
    endif()
  endforeach()
  foreach(number IN ITEMS 1 2 3 4 5)
    file(GLOB helpers CONFIGURE_DEPENDS "${IOLOOP_ROOT}/${IOLOOP_STAGE_${number}}/exercises/*.c")
    list(FILTER helpers EXCLUDE REGEX "/page.c$")
    if(number LESS_EQUAL stage AND helpers)
      if(NOT TARGET check_helpers${number})
        add_library(check_helpers${number} STATIC ${helpers})
        target_include_directories(check_helpers${number} PUBLIC
          "${IOLOOP_ROOT}/${IOLOOP_STAGE_${number}}/exercises" ../../fake_clock)
        target_link_libraries(check_helpers${number} PUBLIC ${libraries})
      endif()
      list(PREPEND libraries check_helpers${number})
    endif()
  endforeach()
  set(${result} ${libraries} PARENT_SCOPE)
endfunction()

# ---- The runner ----

add_library(exercise_parts STATIC catalogue.c judge.c strays.c)
target_link_libraries(exercise_parts PUBLIC harness_kit)
list(JOIN sanitizers " " sanitizers)
target_compile_definitions(exercise_parts PUBLIC "CHECKOUT=\"${IOLOOP_ROOT}\""
  "RECIPES=\"${recipes}\"" "SANITIZERS=\"${sanitizers}\"")

add_executable(exercise main.c study.c grade.c reports.c export.c)
add_executable(exercise_proof proof.c)
add_executable(exercise_runner runner_test.c)
foreach(program IN ITEMS exercise exercise_proof exercise_runner)
  target_link_libraries(${program} PRIVATE exercise_parts)
endforeach()
target_compile_definitions(exercise_runner PRIVATE "CMAKE=\"${CMAKE_COMMAND}\"")
put_in_bin(exercise)
add_dependencies(exercise_proof exercise)
add_dependencies(exercise_runner exercise)
add_scenario_tests(exercise_runner LABELS exercises)

# ---- The exercises ----

function(add_exercise stage folder)
  string(REGEX MATCH "/([0-9]+\\.[0-9]+)_([a-z_]+)$" matched "${folder}")
  set(id ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_2})
  list_libraries(libraries ${stage})

  add_library(check_${id} OBJECT "${folder}/check.c")
  target_include_directories(check_${id} PUBLIC "${folder}")
  foreach(number IN ITEMS 1 2 3 4 5)
    if(number LESS_EQUAL stage)
      target_include_directories(check_${id} PUBLIC "${IOLOOP_ROOT}/${IOLOOP_STAGE_${number}}/exercises")
    endif()
  endforeach()
  target_link_libraries(check_${id} PUBLIC ${libraries})
  set(words ${compiler}
    "-I$<JOIN:$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:check_${id},INCLUDE_DIRECTORIES>>,\n-I>"
    "$<TARGET_OBJECTS:check_${id}>")

  # The check linked with the starter. The runner asks this one what parts there are.
  add_executable(starter_${id} "${folder}/${name}.c")
  set_target_properties(starter_${id} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${recipes}")
  target_link_libraries(starter_${id} PRIVATE check_${id})
  add_dependencies(exercise starter_${id})
  if(stage GREATER 2)
    target_link_libraries(starter_${id} PRIVATE fake_clock)
    target_include_directories(check_${id} PRIVATE ../../fake_clock)
    list(APPEND words "$<JOIN:$<TARGET_OBJECTS:fake_clock>,\n>")
  endif()
  foreach(library IN LISTS libraries)
    list(APPEND words "$<TARGET_FILE:${library}>")
  endforeach()
  list(JOIN words "\n" words)
  file(GENERATE OUTPUT "${recipes}/${id}.txt" CONTENT "${words}\n-lm\n")
  if(IOLOOP_TSAN_WORKS AND NOT IOLOOP_SANITIZE)
    add_tsan_twin(check_${id} OBJECT)
    if(stage GREATER 2)
      add_tsan_twin(fake_clock OBJECT)
    endif()
    foreach(library IN LISTS libraries)
      add_tsan_twin(${library} STATIC)
    endforeach()
    string(REGEX REPLACE "(TARGET_OBJECTS|TARGET_FILE):([^>]+)>" "\\1:\\2_tsan>" words "${words}")
    file(GENERATE OUTPUT "${recipes}/${id}_tsan.txt" CONTENT "${words}\n-fsanitize=thread\n-lm\n")
  endif()

  if(IOLOOP_WERROR AND EXISTS "${folder}/answers/${name}.c") # for the warnings and the linter
    add_library(solution_${id} OBJECT "${folder}/answers/${name}.c")
    target_link_libraries(solution_${id} PRIVATE check_${id})
  endif()
  if(stage GREATER 0)
    set(test stage${stage}.exercise.${id})
    add_test(NAME ${test} COMMAND exercise_proof ${id})
    add_test(NAME ${test}.wrong COMMAND exercise_proof ${id} wrong CONFIGURATIONS full)
    add_test(NAME ${test}.valgrind COMMAND exercise_proof ${id} valgrind CONFIGURATIONS full)
    set_tests_properties(${test} ${test}.wrong ${test}.valgrind PROPERTIES
      LABELS "stage${stage};exercises" SKIP_RETURN_CODE 77)
  endif()
endfunction()

set(index "")
foreach(stage IN LISTS IOLOOP_STAGES)
  file(GLOB folders CONFIGURE_DEPENDS "${IOLOOP_ROOT}/${IOLOOP_STAGE_${stage}}/exercises/*.*_*")
  foreach(folder IN LISTS folders)
    add_exercise(${stage} "${folder}")
    string(APPEND index "${folder}\n")
  endforeach()
endforeach()
file(WRITE "${recipes}/index.txt" "${index}")

# The runner's own tests use this one, so that they give no solution away.
add_exercise(0 "${CMAKE_CURRENT_SOURCE_DIR}/0.1_sample")
file(WRITE "${recipes}/sample-index.txt" "${CMAKE_CURRENT_SOURCE_DIR}/0.1_sample\n")
