add_lab(FILES periodic.c REPLACES loop/periodic.c PROGRAMS stage4_periodic sweep
  HEADERS loop/periodic.h ../stage3_ioloop/loop/ioloop.h ../stage1_blocking/loop/clock.h
  FAKE_CLOCK CHECK_FLAGS --include=unkind.h)
