# Makes FOLDER hold copies of FILES. It records a hash of each copy, so that next time it can tell a
# copy that is merely out of date from one that a learner has edited.

cmake_minimum_required(VERSION 3.16)

set(records "${FOLDER}/.copied")
file(GLOB old_copies RELATIVE "${records}" "${records}/*")
foreach(name IN LISTS old_copies)
  file(READ "${records}/${name}" written)
  set(found "${written}")
  if(EXISTS "${FOLDER}/${name}")
    file(SHA256 "${FOLDER}/${name}" found)
  endif()
  if(found STREQUAL written)
    file(REMOVE "${FOLDER}/${name}" "${records}/${name}")
  else()
    message(STATUS "Kept your edited ${FOLDER}/${name}; move it away if it no longer compiles")
  endif()
endforeach()

foreach(source IN LISTS FILES)
  get_filename_component(name "${source}" NAME)
  if(NOT EXISTS "${FOLDER}/${name}")
    configure_file("${source}" "${FOLDER}/${name}" COPYONLY)
    file(SHA256 "${source}" written)
    file(WRITE "${records}/${name}" "${written}")
  endif()
endforeach()
message(STATUS "Wrote ${FOLDER}; build it there with: cc *.c -pthread")
