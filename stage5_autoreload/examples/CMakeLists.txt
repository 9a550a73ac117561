add_library(example_site STATIC site.c)
target_link_libraries(example_site PUBLIC example_server)

add_executable(dev_server dev_server.c)
target_link_libraries(dev_server PRIVATE example_site stage5_library)

add_executable(supervised_server supervised_server.c)
target_link_libraries(supervised_server PRIVATE example_site stage5_library)

add_executable(coroutine coroutine.c)
target_link_libraries(coroutine PRIVATE stage3_library)
