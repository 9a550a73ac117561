add_lab(FILES autoreload.c
  REPLACES loop/autoreload.c loop/changes.c loop/restart.c loop/stamp.c loop/watch.c
  HEADERS loop/autoreload.h loop/executable.h loop/handover.h loop/start_folder.h loop/whole_file.h
    ../stage4_periodic/loop/periodic.h ../stage3_ioloop/loop/ioloop.h
  PROGRAMS stage5_autoreload
  FAKE_CLOCK CHECK_FLAGS -Dfprintf=check_fprintf -U_FORTIFY_SOURCE
    -Dioloop_start_folder=check_start_folder)
