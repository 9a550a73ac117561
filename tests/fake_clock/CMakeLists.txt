# Link `fake_clock` into a test, beside stage3_library or a later one. Its two objects take the place
# of the library's own clock.c and selector_observed.c, so any ioloop.c can run on it unchanged.

if(TARGET stage3_library)
  set(observed "${IOLOOP_ROOT}/${IOLOOP_STAGE_2}/reference/observer/selector_observed.c")
  add_library(fake_clock OBJECT fake_clock.c "${observed}")
  target_compile_definitions(fake_clock PRIVATE selector_select=fake_clock_select)
  target_include_directories(fake_clock PUBLIC .)
  target_link_libraries(fake_clock PUBLIC stage3_library)
endif()
