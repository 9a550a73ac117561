# bin/exercise, its tests, and the exercises and labs, which are found by their folders' names.

include(recipes.cmake)

# ---- What a check is linked with ----

add_library(check_kit STATIC kit/part.c kit/in_order.c)
target_include_directories(check_kit PUBLIC kit)
target_link_libraries(check_kit PUBLIC harness_kit unit)

add_library(leak_finder OBJECT kit/leak_finder.c)

# check_helpersN is all that a check of stage N may use: the kit, the library so far, and the files
# in exercises/ of that stage and the earlier ones.
set(earlier stage1_fetcher check_kit)
foreach(stage RANGE 1 5)
  if(NOT TARGET stage${stage}_library)
    break()
  endif()
  set(folder "${IOLOOP_ROOT}/${IOLOOP_STAGE_${stage}}")
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/exercises/*.c")
  if(stage EQUAL 1)
    list(APPEND sources "${folder}/reference/fetcher/blocking_fetch.c") # for page.c
  endif()
  if(sources)
    add_library(check_helpers${stage} STATIC ${sources})
    set(reach PUBLIC)
  else()
    add_library(check_helpers${stage} INTERFACE)
    set(reach INTERFACE)
  endif()
  target_include_directories(check_helpers${stage} ${reach} "${folder}/exercises" ../../fake_clock)
  target_link_libraries(check_helpers${stage} ${reach} stage${stage}_library ${earlier})
  if(stage EQUAL 3)
    target_link_libraries(check_helpers3 ${reach} explorer)
  endif()
  set(earlier check_helpers${stage})
endforeach()

# ---- The runner ----

file(GLOB sources CONFIGURE_DEPENDS engine/*.c)
list(FILTER sources EXCLUDE REGEX "/probe\\.c$")
add_library(exercise_engine STATIC ${sources})
target_include_directories(exercise_engine PUBLIC engine kit)
target_link_libraries(exercise_engine PUBLIC harness_kit)
target_compile_definitions(exercise_engine PUBLIC "CHECKOUT=\"${IOLOOP_ROOT}\""
  "RECIPES=\"${recipes}\"")

file(GLOB sources CONFIGURE_DEPENDS main.c learner/*.c instructor/*.c)
add_executable(exercise ${sources})
target_include_directories(exercise PRIVATE learner instructor)
target_link_libraries(exercise PRIVATE exercise_engine)
put_in_bin(exercise)
add_dependencies(exercise harness leak_finder)
add_probe(asan ${asan_flags})
add_probe(tsan ${tsan_flags})

# ---- The exercises and labs ----

set(index "")
foreach(stage IN LISTS IOLOOP_STAGES)
  set(top "${IOLOOP_ROOT}/${IOLOOP_STAGE_${stage}}")
  find_lab(lab${stage} ${stage} "${top}/lab")
  file(GLOB folders CONFIGURE_DEPENDS "${top}/exercises/*.*_*")
  foreach(folder IN LISTS folders)
    add_exercise(${stage} "${folder}")
  endforeach()
  find_lab(capstone ${stage} "${top}/capstone")
endforeach()
write_index(index.txt)

# ---- The proofs, the runner's own tests and the exam questions, which a student edition lacks ----

if(NOT EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/proof.c")
  return()
endif()
add_executable(exercise_proof proof.c)
file(GLOB sources CONFIGURE_DEPENDS tests/*.c)
add_executable(exercise_runner ${sources})
target_compile_definitions(exercise_runner PRIVATE "CMAKE=\"${CMAKE_COMMAND}\"")
foreach(program IN ITEMS exercise_proof exercise_runner)
  target_link_libraries(${program} PRIVATE exercise_engine)
endforeach()
add_dependencies(exercise_proof exercise)
add_dependencies(exercise_runner exercise_proof)
add_scenario_tests(exercise_runner LABELS exercises)
foreach(id IN LISTS index)
  add_proofs(${id})
endforeach()

# The runner's own tests use these, so that they give no solution away.
set(index "")
add_exercise(1 "${CMAKE_CURRENT_SOURCE_DIR}/0.1_sample")
find_lab(lab0 1 "${CMAKE_CURRENT_SOURCE_DIR}/sample_lab")
find_lab(capstone0 1 "${CMAKE_CURRENT_SOURCE_DIR}/tests/whole_program")
write_index(sample-index.txt)

set(index "")
if(TARGET stage5_library)
  add_exercise(5 "${CMAKE_CURRENT_SOURCE_DIR}/tests/0.2_year")
endif()
write_index(first-format-index.txt)

# ---- The exam questions, which a student edition lacks ----

set(page "${IOLOOP_ROOT}/docs/teaching/exam.md")
if(IOLOOP_START STREQUAL IOLOOP_ROOT AND EXISTS "${page}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
  file(READ "${page}" text)
  while(text MATCHES "### Question ([0-9]+)[^`]*```c[\r\n]+([^`]*)(.*)")
    set(code "${CMAKE_MATCH_2}")
    set(text "${CMAKE_MATCH_3}")
    string(REGEX REPLACE ".*(..)$" "exam_q\\1" name "0${CMAKE_MATCH_1}")
    file(GENERATE OUTPUT ${name}.c CONTENT "#include \"exam.h\"\n${code}")
    add_executable(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.c")
    target_include_directories(${name} PRIVATE "${IOLOOP_ROOT}/docs/teaching")
    target_link_libraries(${name} PRIVATE fake_clock stage5_library)
    target_compile_options(${name} PRIVATE -Wno-unused-parameter -Wno-write-strings)
  endwhile()
endif()
