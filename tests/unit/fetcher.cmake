# The unit tests of the fetcher's parts.

add_library(parsed STATIC parsed.c)
target_include_directories(parsed PUBLIC .)
target_link_libraries(parsed PUBLIC stage1_fetcher)

add_unit_test(1 url LINK stage1_fetcher)
add_unit_test(1 response LINK parsed)
add_unit_test(2 spool LINK stage2_fetcher)
