add_executable(sweep sweep.c sweep_delete.c)
target_compile_definitions(sweep PRIVATE _GNU_SOURCE) # for Linux's O_PATH
target_link_libraries(sweep PRIVATE example_cli stage4_library)
