# The unit tests of the fetcher's parts.

add_unit_test(1 url LINK stage1_fetcher)
add_unit_test(1 response LINK stage1_fetcher)
add_unit_test(2 spool LINK stage2_fetcher)
