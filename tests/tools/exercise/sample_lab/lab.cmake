add_lab(FILES clock.c units.c REPLACES loop/clock.c HEADERS loop/clock.h PROGRAMS stage1_blocking)
