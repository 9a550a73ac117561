set(flags "")
intercept(flags stub malloc calloc realloc free)
intercept(flags check pthread_mutex_lock)
set(loop_files ioloop.c callbacks.c timeouts.c waker.c)

add_lab(FILES ioloop.c REPLACES ${loop_files}
  HEADERS ioloop.h selector.h clock.h
  PROGRAMS stage3_ioloop hello_server
  FAKE_CLOCK CHECK_FLAGS ${flags})

test_reference(3 FILES ${loop_files} FLAGS ${flags} FAKE_CLOCK EACH_BACKEND)
test_reference(3 FILES ${loop_files} FLAGS ${IOLOOP_EXPLORE} FAKE_CLOCK EXPLORED)
