# In the check, the first calls go to stage 1's exercises/fake_network.c, and the rest to
# check_calls.c.
set(faked resolve freeaddrinfo socket setsockopt getsockopt connect send write recv read close)
set(watched poll malloc calloc realloc)
list(TRANSFORM faked REPLACE "^(.+)$" "-D\\1=fake_\\1")
list(TRANSFORM watched REPLACE "^(.+)$" "-D\\1=watched_\\1")

add_lab(FILES selector.c selector_fetch.c GIVEN selector_given.c
  REPLACES selector.c selector_fetch.c PROGRAMS stage2_selector LINKS stage2_fetcher
  HEADERS selector.h selector_fetch.h transfer.h
    status.h url.h resolve.h
    clock.h grow.h
  CHECK_FLAGS -U_FORTIFY_SOURCE ${faked} ${watched})
