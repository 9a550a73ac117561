add_lab(FILES relay.c OWN_MAIN relay
  HEADERS ioloop.h periodic.h autoreload.h)

# Some parts load these into the relay, so they must not bring a sanitizer with them.
foreach(stand_in unkind_sockets refused_connect failing_calls)
  add_library(${stand_in} SHARED "${CMAKE_CURRENT_LIST_DIR}/${stand_in}.c")
  target_compile_options(${stand_in} PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
  target_link_options(${stand_in} PRIVATE -fno-sanitize=all)
  add_dependencies(exercise ${stand_in})
endforeach()
target_compile_definitions(check_capstone PRIVATE
  "UNKIND_SOCKETS=\"$<TARGET_FILE:unkind_sockets>\""
  "FAILING_CALLS=\"$<TARGET_FILE:failing_calls>\""
  "REFUSED_CONNECT=\"$<TARGET_FILE:refused_connect>\"" SANITIZED=$<BOOL:${IOLOOP_SANITIZE}>)
