# In the check, these calls go to check.c, fault.c and stage 1's exercises/.
intercept(selector_flags instant poll)
intercept(selector_flags stub malloc calloc realloc)
intercept(fetch_flags stub selector_prepare_fd)
intercept(fetch_flags fake resolve freeaddrinfo socket setsockopt getsockopt connect send write recv
  read close transfer_count_sent transfer_receive)

add_lab(FILES selector.c selector_fetch.c GIVEN selector_given.c
  REPLACES selector.c selector_fetch.c PROGRAMS stage2_selector LINKS stage2_fetcher
  HEADERS selector.h selector_fetch.h transfer.h
    status.h url.h resolve.h
    clock.h grow.h
  CHECK_FLAGS ${selector_flags} ${fetch_flags})

test_reference(2 FILES selector.c backend_poll.c selector_fetch.c FLAGS ${selector_flags}
  EACH_BACKEND POLL_ONLY failed-poll timeouts signal hang-ups wants-nothing
  EXCEPT connects next-address refused cancelled cannot-register fetches pieces failures sleeps
    takes-turns pauses)
