# The stepper's page, in headless Chromium, and the program that writes such a page.
if(NOT TARGET record_lessons)
  return()
endif()

foreach(program IN ITEMS prints prints_relative)
  add_executable(${program} prints.c)
  target_link_libraries(${program} PRIVATE stage3_library)
endforeach()
target_compile_options(prints_relative PRIVATE "-fmacro-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/=")

add_executable(stepper_command_test command.c)
add_executable(stepper_page_test page.c)
foreach(test IN ITEMS stepper_command_test stepper_page_test)
  target_link_libraries(${test} PRIVATE stepper_parts unit)
  add_dependencies(${test} stepper playground prints prints_relative)
endforeach()
add_dependencies(stepper_page_test record_lessons random_run supervised_server)

add_test(NAME stepper.command COMMAND stepper_command_test)
set_tests_properties(stepper.command PROPERTIES LABELS stepper)

if(NOT IOLOOP_SANITIZE) # the page has no C in it for a sanitizer to check
  add_test(NAME stepper.page COMMAND stepper_page_test CONFIGURATIONS full)
  add_test(NAME stepper.real-state COMMAND stepper_page_test draws_the_real_state
           CONFIGURATIONS full)
  set_tests_properties(stepper.page stepper.real-state PROPERTIES LABELS stepper SKIP_RETURN_CODE 77
                       ENVIRONMENT HARNESS_TIME_SCALE=10) # one test may take Chromium half a minute
endif()
