# The drop-in libgc.so.1: libgc's interface, and a copy of the core.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(winnow_gc SHARED ${sources})
winnow_contain_core(winnow_gc)
target_include_directories(winnow_gc PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
set_target_properties(winnow_gc PROPERTIES
  OUTPUT_NAME gc
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/winnow)

if(CMAKE_CXX_COMPILER)
  add_subdirectory(cpp)
endif()

if(WINNOW_INSTALL)
  configure_file(winnow-gc.pc.in winnow-gc.pc @ONLY)
  install(TARGETS winnow_gc LIBRARY DESTINATION lib/winnow
    COMPONENT compat NAMELINK_COMPONENT headers)
  install(DIRECTORY include/ DESTINATION include/winnow/compat COMPONENT headers)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/winnow-gc.pc DESTINATION lib/pkgconfig
    COMPONENT headers)
endif()
