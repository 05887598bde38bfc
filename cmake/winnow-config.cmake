# Read by find_package(winnow). Defines winnow::winnow and winnow::winnow_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/winnow-targets.cmake)
