# In the check, these calls go through check_world.c first.
set(seams "")
foreach(call IN ITEMS malloc calloc realloc free read recv write send pthread_mutex_lock)
  list(APPEND seams -D${call}=check_${call})
endforeach()

add_lab(FILES ioloop.c
  REPLACES ioloop.c callbacks.c timeouts.c waker.c
  HEADERS ioloop.h selector.h clock.h
  PROGRAMS stage3_ioloop hello_server
  FAKE_CLOCK CHECK_FLAGS ${seams} -U_FORTIFY_SOURCE)
