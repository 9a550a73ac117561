# The later stages' examples use these two libraries as well.
add_library(example_cli STATIC cli.c)
target_include_directories(example_cli PUBLIC . ../reference/fetcher
  ../../stage1_blocking/reference/fetcher)
target_link_libraries(example_cli PUBLIC stage3_library PRIVATE stage3_fetcher)
if(APPLE) # its names for POSIX's fields of struct stat
  target_compile_definitions(example_cli PUBLIC st_mtim=st_mtimespec st_ctim=st_ctimespec)
endif()

add_library(example_server STATIC server.c connection.c http.c)
target_include_directories(example_server PUBLIC .)
target_link_libraries(example_server PUBLIC example_cli)

add_executable(hello_server hello_server.c)
target_link_libraries(hello_server PRIVATE example_server)
