add_executable(threads threads.c ../reference/fetcher/blocking_fetch.c)
target_link_libraries(threads PRIVATE stage1_fetcher)
