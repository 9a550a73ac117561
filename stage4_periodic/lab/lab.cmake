add_lab(FILES periodic.c REPLACES periodic.c PROGRAMS stage4_periodic sweep
  HEADERS periodic.h ioloop.h clock.h
  FAKE_CLOCK CHECK_FLAGS --include=loop_stubs.h)

test_reference(4 FILES periodic.c FLAGS --include=loop_stubs.h FAKE_CLOCK EACH_BACKEND)
