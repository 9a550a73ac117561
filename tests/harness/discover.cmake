# Read by CTest, for add_scenario_tests: adds a test for each scenario that `runner` lists.

set(full)
if(CTEST_CONFIGURATION_TYPE MATCHES "^[Ff][Uu][Ll][Ll]$")
  set(full --full)
endif()

foreach(stage IN LISTS stages)
  foreach(kind IN ITEMS reference mini on-library)
    execute_process(COMMAND "${runner}" --stage ${stage} --${kind} --list ${full}
                    OUTPUT_VARIABLE listing RESULT_VARIABLE status)
    string(REGEX MATCHALL "\n  [a-z0-9_-]+" scenarios "${listing}")
    if(NOT status EQUAL 0)
      set(scenarios NOT_BUILT) # a test that fails, where there would otherwise be none
    endif()
    foreach(scenario IN LISTS scenarios)
      string(STRIP "${scenario}" scenario)
      string(REPLACE ".reference." "." test stage${stage}.${name}.${kind}.${scenario})
      add_test(${test} "${runner}" --stage ${stage} --${kind} ${scenario})
      set_tests_properties(${test} PROPERTIES LABELS "stage${stage};${labels}" SKIP_RETURN_CODE 77)
    endforeach()
  endforeach()
endforeach()
