add_executable(playground playground.c filter.c)

add_library(canvas STATIC canvas.c)
target_include_directories(canvas PUBLIC .)
target_link_libraries(canvas PUBLIC harness_kit)

add_executable(tour_program tour.c waterfall.c svg.c)
target_link_libraries(tour_program PRIVATE canvas)
set_target_properties(tour_program PROPERTIES OUTPUT_NAME tour) # `tour` is the target that runs it
add_dependencies(tour_program harness playground)

add_executable(tour_test tour_test.c)
add_dependencies(tour_test tour_program)
add_test(NAME tour COMMAND tour_test)

# The playground again, doing what it would do on macOS.
add_executable(playground_as_on_macos playground.c filter.c ../../harness/launch.c)
target_compile_definitions(playground_as_on_macos PRIVATE IMITATE_MACOS _GNU_SOURCE)

add_executable(playground_test playground_test.c)
target_compile_definitions(playground_test PRIVATE _GNU_SOURCE)
add_dependencies(playground_test playground playground_as_on_macos)
add_test(NAME playground COMMAND playground_test)

list(JOIN IOLOOP_STAGES "" stages)
foreach(program IN ITEMS playground playground_as_on_macos playground_test tour_program tour_test)
  target_link_libraries(${program} PRIVATE harness_kit)
  target_compile_definitions(${program} PRIVATE "TOUR_STAGES=\"${stages}\"")
endforeach()

put_in_bin(playground tour_program)
if(IOLOOP_START STREQUAL IOLOOP_ROOT) # the overview needs every stage
  add_custom_target(figures COMMAND tour_program --svg "${IOLOOP_ROOT}/docs/figures"
                    USES_TERMINAL VERBATIM)
endif()
