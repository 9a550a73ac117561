# Read by find_package(ioloop), once installed. It defines the target ioloop::ioloop.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/ioloop-targets.cmake")
