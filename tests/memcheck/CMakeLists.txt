include("${IOLOOP_ROOT}/.cmake/memcheck.cmake")

add_executable(under_valgrind under_valgrind.c)
target_link_libraries(under_valgrind PRIVATE harness_kit)
target_compile_definitions(under_valgrind PRIVATE "UNIT_LIST=\"${IOLOOP_UNIT_LIST}\"")

add_executable(planted_fault planted_fault.c)
target_compile_options(planted_fault PRIVATE -O0) # an optimiser would remove the faults

add_executable(under_valgrind_test under_valgrind_test.c)
target_link_libraries(under_valgrind_test PRIVATE harness_kit)
add_dependencies(under_valgrind_test under_valgrind planted_fault)
add_test(NAME memcheck.planted_faults COMMAND under_valgrind_test CONFIGURATIONS full)
set_tests_properties(memcheck.planted_faults PROPERTIES LABELS valgrind SKIP_RETURN_CODE 77)
