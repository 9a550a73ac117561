add_executable(sweep sweep.c)
target_link_libraries(sweep PRIVATE example_cli stage4_library)
