# Link `fake_clock` into a test, beside stage3_library or a later one. Its two objects take the place
# of the library's own clock.c and ioloop.c, so the stages need no hook for it.

if(TARGET stage3_library)
  add_library(fake_clock OBJECT fake_clock.c "${IOLOOP_ROOT}/${IOLOOP_STAGE_3}/loop/ioloop.c")
  set_source_files_properties("${IOLOOP_ROOT}/${IOLOOP_STAGE_3}/loop/ioloop.c"
    PROPERTIES COMPILE_DEFINITIONS selector_select=fake_clock_select)
  target_include_directories(fake_clock PUBLIC .)
  target_link_libraries(fake_clock PUBLIC stage3_library)
endif()
