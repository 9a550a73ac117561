add_lab(FILES relay.c OWN_MAIN relay
  HEADERS ../stage3_ioloop/loop/ioloop.h ../stage4_periodic/loop/periodic.h loop/autoreload.h)

# Some parts load this into the relay, so it must not bring a sanitizer with it.
add_library(unkind_sockets SHARED "${CMAKE_CURRENT_LIST_DIR}/unkind_sockets.c")
target_compile_options(unkind_sockets PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(unkind_sockets PRIVATE -fno-sanitize=all)
add_dependencies(exercise unkind_sockets)
target_compile_definitions(check_capstone PRIVATE
  "UNKIND_SOCKETS=\"$<TARGET_FILE:unkind_sockets>\"" SANITIZED=$<BOOL:${IOLOOP_SANITIZE}>)
