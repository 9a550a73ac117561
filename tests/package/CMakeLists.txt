# The library as another project meets it. A stage that is built alone has no package.
if(NOT TARGET ioloop OR NOT IOLOOP_INSTALL OR NOT IOLOOP_TOP_LEVEL)
  return()
endif()

add_executable(packaging packaging.c)
target_link_libraries(packaging PRIVATE harness_kit)
target_compile_definitions(packaging PRIVATE
  "SOURCE=\"${IOLOOP_ROOT}\"" "BUILD=\"${IOLOOP_BUILD}\"" "VERSION=\"${IOLOOP_VERSION}\""
  "LIBDIR=\"${CMAKE_INSTALL_LIBDIR}\"" "CMAKE=\"${CMAKE_COMMAND}\"" "NM=\"${CMAKE_NM}\""
  "GENERATOR=\"${CMAKE_GENERATOR}\"" "COMPILER=\"${CMAKE_C_COMPILER}\"")
add_scenario_tests(packaging LABELS package)

# Compiled here too, so that the project's warnings and lint rules cover it.
add_library(package_consumer OBJECT consumer/main.c)
target_link_libraries(package_consumer PRIVATE ioloop::ioloop)
add_library(package_plugin OBJECT plugin/host.c plugin/plugin.c plugin/other.c)
target_link_libraries(package_plugin PRIVATE ioloop::ioloop)
target_compile_definitions(package_plugin PRIVATE "PLUGIN=\"\"")

# docs/api.md shows this one and runs it.
add_executable(commands consumer/commands.c)
target_link_libraries(commands PRIVATE ioloop::ioloop)
