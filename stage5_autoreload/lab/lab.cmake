add_lab(FILES autoreload.c
  REPLACES autoreload.c changes.c
  HEADERS autoreload.h executable.h handover.h start_folder.h whole_file.h
    periodic.h ioloop.h
  PROGRAMS stage5_autoreload
  FAKE_CLOCK CHECK_FLAGS -Dfprintf=check_fprintf -U_FORTIFY_SOURCE
    -Dioloop_start_folder=check_start_folder)
