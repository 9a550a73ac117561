# In the check, these calls go to exercises/fake_network.c.
set(faked resolve freeaddrinfo socket setsockopt getsockopt connect send write recv read poll close)
list(TRANSFORM faked REPLACE "^(.+)$" "-D\\1=fake_\\1")

add_lab(FILES blocking_fetch.c REPLACES fetcher/blocking_fetch.c PROGRAMS stage1_blocking
  HEADERS fetcher/blocking_fetch.h fetcher/transfer.h fetcher/status.h fetcher/url.h
    fetcher/resolve.h loop/clock.h
  CHECK_FLAGS -U_FORTIFY_SOURCE ${faked})
