# In the check, the relay's calls of each of these functions go to probe_NAME in probe.c.
set(probed
  clock_gettime gettimeofday time timespec_get
  malloc calloc realloc free getline putenv
  socket setsockopt bind listen accept accept4 connect shutdown close
  recv recvfrom recvmsg read readv send sendto sendmsg write writev
  splice poll select getaddrinfo getnameinfo
  printf fprintf dprintf snprintf sprintf vprintf vfprintf vsnprintf puts fputs putchar fputc putc
  fwrite fflush fopen fclose perror strerror strdup setenv unsetenv exit
  ioloop_close ioloop_add_callback ioloop_add_timeout ioloop_call_later ioloop_move_timeout
  ioloop_remove_timeout ioloop_add_handler ioloop_update_handler ioloop_set_handler
  ioloop_remove_handler periodic_new periodic_start periodic_stop periodic_free
  autoreload_start autoreload_stop autoreload_hold autoreload_release autoreload_set_listener)
if(APPLE)
  set(underscore _)
endif()
list(TRANSFORM probed REPLACE ".+" "#pragma redefine_extname \\0 ${underscore}probe_\\0\n")

# -fno-builtin keeps gcc from turning printf into a call of the real puts. It also turns off the
# warnings about formats, and the two declarations turn them on again.
set(renames "${CMAKE_CURRENT_BINARY_DIR}/capstone_renames.h")
string(CONCAT text ${probed} "
#ifdef __linux__
struct _IO_FILE;
__attribute__((format(printf, 1, 2))) int printf(const char *, ...);
__attribute__((format(printf, 2, 3))) int fprintf(struct _IO_FILE *, const char *, ...);
#endif
")
file(GENERATE OUTPUT "${renames}" CONTENT "${text}")

set(plain_names -DIOLOOP_IMPLEMENTATION -DPERIODIC_IMPLEMENTATION) # with no observer
add_library(capstone_probe OBJECT "${CMAKE_CURRENT_LIST_DIR}/probe.c")
target_link_libraries(capstone_probe PRIVATE fake_clock stage5_library)
target_compile_options(capstone_probe PRIVATE
  ${plain_names} -Wno-missing-prototypes -fno-omit-frame-pointer)

add_lab(FILES relay.c OWN_MAIN relay
  HEADERS ioloop.h periodic.h autoreload.h
  CHECK_OBJECTS capstone_probe fake_clock
  CHECK_FLAGS "--include=${renames}" -fno-builtin -U_FORTIFY_SOURCE ${plain_names})
target_compile_definitions(check_capstone PRIVATE
  "NM=\"${CMAKE_NM}\"" SANITIZED=$<BOOL:${IOLOOP_SANITIZE}>)
