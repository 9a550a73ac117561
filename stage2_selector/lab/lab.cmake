# In the check, these calls go to stage 1's exercises/fake_network.c, check_selector.c and fault.c.
intercept(flags fake
  resolve freeaddrinfo socket setsockopt getsockopt connect send write recv read close)
intercept(flags instant poll)
intercept(flags stub malloc calloc realloc)

add_lab(FILES selector.c selector_fetch.c GIVEN selector_given.c
  REPLACES selector.c selector_fetch.c PROGRAMS stage2_selector LINKS stage2_fetcher
  HEADERS selector.h selector_fetch.h transfer.h
    status.h url.h resolve.h
    clock.h grow.h
  CHECK_FLAGS ${flags})

test_reference(2 FILES selector.c backend_poll.c selector_fetch.c FLAGS ${flags} EACH_BACKEND
  POLL_ONLY failed-poll timeouts signal hang-ups wants-nothing
  EXCEPT connects next-address refused cancelled cannot-register fetches pieces failures sleeps
    takes-turns pauses)
