add_lab(FILES clock.c units.c REPLACES clock.c HEADERS clock.h PROGRAMS stage1_blocking)
