# The target `memcheck`, and the settings that make `ctest -T memcheck` do the same. CTest starts
# each test through under_valgrind, which it takes for Valgrind itself.

file(WRITE "${IOLOOP_BUILD}/DartConfiguration.tcl"
  "SourceDirectory: ${IOLOOP_START}\n"
  "BuildDirectory: ${IOLOOP_BUILD}\n"
  "MemoryCheckCommand: ${IOLOOP_TEST_BIN}/under_valgrind\n"
  "MemoryCheckType: Valgrind\n"
  "MemoryCheckCommandOptions: --\n")

# CTest does not tell a test its labels. So before the run, it lists the unit tests in a file.
set(IOLOOP_UNIT_LIST "${IOLOOP_BUILD}/Testing/unit-tests.txt")
set(lister "${IOLOOP_BUILD}/list-unit-tests.cmake")
file(WRITE "${lister}"
  "execute_process(COMMAND [==[${CMAKE_CTEST_COMMAND}]==] -N -V -C full -L ^unit$\n"
  "                WORKING_DIRECTORY [==[${IOLOOP_BUILD}]==] OUTPUT_FILE [==[${IOLOOP_UNIT_LIST}]==])\n")
file(WRITE "${IOLOOP_BUILD}/CTestCustom.cmake"
  "set(CTEST_CUSTOM_PRE_MEMCHECK [==[\"${CMAKE_COMMAND}\" -P \"${lister}\"]==])\n")

add_test_target(memcheck 2 -T memcheck -L "^(unit|scenario)$")
