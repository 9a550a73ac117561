# In the check, these calls go to check.c, whose stat must know an uninitialised variable.
intercept(flags check execv fprintf fputc stat ioloop_start_folder)
list(APPEND flags -Dexecvp=check_execv)
include(CheckCCompilerFlag)
check_c_compiler_flag(-ftrivial-auto-var-init=pattern IOLOOP_CAN_FILL_VARIABLES)
if(IOLOOP_CAN_FILL_VARIABLES)
  list(APPEND flags -ftrivial-auto-var-init=pattern)
endif()

add_lab(FILES autoreload.c
  REPLACES autoreload.c changes.c
  HEADERS autoreload.h executable.h handover.h start_folder.h whole_file.h
    periodic.h ioloop.h
  PROGRAMS stage5_autoreload
  FAKE_CLOCK CHECK_FLAGS ${flags})

# The reference lets a file settle between two checks, so its last release can come out differently.
test_reference(5 FILES autoreload.c changes.c FLAGS ${flags} -Dtimespec_get=check_timespec_get
  FAKE_CLOCK EXCEPT fresh-stamps random-edits)
