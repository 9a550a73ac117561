add_executable(playground playground.c)
target_link_libraries(playground PRIVATE harness_kit)
