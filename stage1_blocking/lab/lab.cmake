# In the check, these calls go to exercises/fake_network.c and fake_url.c.
intercept(flags fake resolve freeaddrinfo socket setsockopt getsockopt connect send write recv read
  poll close transfer_count_sent transfer_receive)

add_lab(FILES blocking_fetch.c REPLACES blocking_fetch.c PROGRAMS stage1_blocking
  HEADERS blocking_fetch.h transfer.h status.h url.h
    resolve.h clock.h
  CHECK_FLAGS ${flags})
