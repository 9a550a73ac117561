add_executable(naive_spin naive_spin.c)
target_link_libraries(naive_spin PRIVATE stage2_library)
