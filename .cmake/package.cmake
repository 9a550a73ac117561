# What another project uses: the library ioloop::ioloop, the rules that install it, and a tarball.

option(IOLOOP_INSTALL "Give `cmake --install` the library and its headers" ${IOLOOP_TOP_LEVEL})

# ---- The library: the LIBRARY files of all five stages. BUILD_SHARED_LIBS makes it shared. ----

stage_files(sources 5 LIBRARY)
add_library(ioloop ${sources})
add_library(ioloop::ioloop ALIAS ioloop)
string(REGEX MATCH "^[0-9]+" major "${IOLOOP_VERSION}")
set_target_properties(ioloop PROPERTIES
  POSITION_INDEPENDENT_CODE ON # so that the static one fits in a shared object too
  C_VISIBILITY_PRESET hidden   # but for what follows IOLOOP_BEGIN_PUBLIC
  VERSION ${IOLOOP_VERSION} SOVERSION ${major})
target_link_libraries(ioloop PUBLIC Threads::Threads)
target_link_options(ioloop INTERFACE ${IOLOOP_INSTRUMENT})
foreach(source IN LISTS sources)
  get_filename_component(folder "${source}" DIRECTORY)
  target_include_directories(ioloop PRIVATE "${folder}")
endforeach()

# The public headers are copied to a folder of their own. A stage's folder on a user's include path
# would bring clock.h and grow.h with it, which may be the names of the user's files.
set(include "${IOLOOP_BUILD}/include")
file(MAKE_DIRECTORY "${include}/ioloop")
set(headers ${sources})
list(FILTER headers INCLUDE REGEX
     "/(selector|ioloop|periodic|autoreload|labels|ioloop_input|ioloop_public|[a-z]+_observed)\\.h$")
foreach(header IN LISTS headers ITEMS .cmake/ioloop_names.h)
  configure_file("${header}" "${include}/ioloop/" COPYONLY)
endforeach()
target_compile_options(ioloop PRIVATE "--include=${include}/ioloop/ioloop_names.h")
target_include_directories(ioloop INTERFACE "$<BUILD_INTERFACE:${include}>")

# Inside another project, the library is all that a plain build makes.
set(programs)
foreach(number IN LISTS IOLOOP_STAGES)
  if(IOLOOP_TOP_LEVEL)
    list(APPEND programs ${IOLOOP_STAGE_${number}})
  elseif(NOT IOLOOP_TESTS)
    set_property(DIRECTORY ${IOLOOP_STAGE_${number}} PROPERTY EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

if(NOT IOLOOP_INSTALL)
  return()
endif()

# ---- Installing. Every path written into a file is relative, so the tree can be moved. ----

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ioloop)

install(TARGETS ${programs})
install(TARGETS ioloop EXPORT ioloop-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY "${include}/ioloop" TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/ioloop")

write_basic_package_version_file(ioloop-config-version.cmake
  VERSION ${IOLOOP_VERSION} COMPATIBILITY SameMajorVersion)
install(EXPORT ioloop-targets NAMESPACE ioloop:: DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/ioloop")
install(FILES .cmake/ioloop-config.cmake "${IOLOOP_BUILD}/ioloop-config-version.cmake"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/ioloop")

file(RELATIVE_PATH from_lib_to_include
     "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
string(JOIN " " link_flags -pthread ${IOLOOP_INSTRUMENT})
configure_file(.cmake/ioloop.pc.in ioloop.pc @ONLY)
install(FILES "${IOLOOP_BUILD}/ioloop.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# ---- The target `package` ----

if(IOLOOP_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VERSION ${IOLOOP_VERSION})
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  # Under this name there is no target package_source, which would pack build folders and all.
  set(CPACK_SOURCE_OUTPUT_CONFIG_FILE "${IOLOOP_BUILD}/CMakeFiles/unused-source-package.cmake")
  include(CPack)
endif()
