# IOLOOP_RECORD, and the observer on top of a loop that is not ours.
set(lab2 "${IOLOOP_ROOT}/${IOLOOP_STAGE_2}/lab")
if(NOT 4 IN_LIST IOLOOP_STAGES OR NOT EXISTS "${lab2}/answers") # students have no answers
  return()
endif()

# The recorder again, with each write sent through random_run.c.
add_library(watched_recording OBJECT "${IOLOOP_ROOT}/${IOLOOP_STAGE_2}/reference/observer/recording.c")
target_compile_definitions(watched_recording PRIVATE pwrite=watched_write)
target_link_libraries(watched_recording PUBLIC stage2_library)

add_executable(random_run random_run.c real_loop.c real_selector.c)
target_link_libraries(random_run PRIVATE watched_recording fake_clock stage4_library unit)

add_executable(recorded recorded.c)
target_link_libraries(recorded PRIVATE stage4_library)

add_executable(recorded_on_other recorded.c other_loop.c
               "${IOLOOP_ROOT}/${IOLOOP_STAGE_4}/lab/answers/periodic.c"
               "${lab2}/answers/selector.c" "${lab2}/selector_given.c")
target_include_directories(recorded_on_other PRIVATE "${lab2}")
target_link_libraries(recorded_on_other PRIVATE stage4_library)

add_executable(recording recording.c)
target_link_libraries(recording PRIVATE harness_kit)
add_dependencies(recording random_run recorded recorded_on_other)
add_scenario_tests(recording LABELS recording)
