add_executable(sweep sweep.c)
target_link_libraries(sweep PRIVATE example_cli stage4_library)

add_executable(naive_periodic naive_periodic.c)
target_link_libraries(naive_periodic PRIVATE stage4_library)
