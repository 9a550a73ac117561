add_library(stepper_parts STATIC browser.c capture.c events.c)
target_include_directories(stepper_parts PUBLIC .)
target_link_libraries(stepper_parts PUBLIC harness_kit)
target_compile_definitions(stepper_parts PUBLIC _GNU_SOURCE "STEPPER_ROOT=\"${IOLOOP_ROOT}\"")

add_executable(stepper stepper.c)
target_link_libraries(stepper PRIVATE stepper_parts)
put_in_bin(stepper)

if(APPLE) # its names for POSIX's fields of struct stat
  target_compile_definitions(stepper_parts PRIVATE st_mtim=st_mtimespec st_ctim=st_ctimespec)
endif()

if(NOT IOLOOP_START STREQUAL IOLOOP_ROOT) # the page's own recordings need every stage
  return()
endif()

# Two lessons need work that takes time. Each is chapter 4's mini.c, with one more function, and
# with `start` in place of the line that starts the periodic.
set(mini4 "${IOLOOP_ROOT}/${IOLOOP_STAGE_4}/mini.c")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${mini4}")
function(add_changed_mini name start function)
  file(READ "${mini4}" text)
  string(REPLACE "add_periodic(every, begin_round, NULL)" "${start}" text "${text}")
  string(REPLACE "int main(" "${function}\nint main(" text "${text}")
  file(GENERATE OUTPUT "${name}/mini.c" CONTENT "${text}")
  add_on_library(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}/mini.c" 4)
  target_include_directories(${name}_on_library PRIVATE "${IOLOOP_ROOT}/${IOLOOP_STAGE_4}")
endfunction()
add_changed_mini(drift "add_timeout(now() + every, tick, NULL)" [[
static void tick(void *unused) {
    begin_round(unused);
    usleep(70 * 1000); /* work that takes 70 ms */
    add_timeout(now() + every, tick, NULL);
}
]])
add_changed_mini(overrun "add_periodic(every, work, NULL)" [[
static void work(void *unused) {
    begin_round(unused);
    usleep(rounds_done == 1 ? 270 * 1000 : 70 * 1000);
}
]])
add_on_library(one_turn one_turn.c 3)

add_executable(record_lessons record_lessons.c)
target_link_libraries(record_lessons PRIVATE stepper_parts)
target_compile_definitions(record_lessons PRIVATE "CHANGED_MINIS=\"${CMAKE_CURRENT_BINARY_DIR}\"")
foreach(program IN ITEMS mini2 mini3 mini5 one_turn drift overrun)
  add_dependencies(record_lessons ${program}_on_library)
endforeach()

add_custom_target(recordings
  COMMAND record_lessons "${IOLOOP_ROOT}/docs/stepper/lessons.js" "${IOLOOP_ROOT}/docs/figures/turn.svg"
  USES_TERMINAL VERBATIM)
