# The later stages' examples use these two libraries as well.
set(stage1_fetcher ../../stage1_blocking/reference/fetcher)
add_library(example_cli STATIC cli.c ../reference/fetcher/signals.c
  ${stage1_fetcher}/arguments.c ${stage1_fetcher}/streams.c ${stage1_fetcher}/string_list.c)
target_include_directories(example_cli PUBLIC . ../reference/fetcher PRIVATE ${stage1_fetcher})
target_link_libraries(example_cli PUBLIC stage3_library)
if(APPLE) # its names for POSIX's fields of struct stat
  target_compile_definitions(example_cli PUBLIC st_mtim=st_mtimespec st_ctim=st_ctimespec)
endif()

add_library(example_server STATIC server.c connection.c http.c)
target_include_directories(example_server PUBLIC .)
target_link_libraries(example_server PUBLIC example_cli)

add_executable(hello_server hello_server.c)
target_link_libraries(hello_server PRIVATE example_server)
