# libgc's two C++ companions, built beside the drop-in.
add_library(winnow_gccpp SHARED global_new.cpp throw_bad_alloc.cpp)
add_library(winnow_gctba SHARED throw_bad_alloc.cpp)

foreach(name gccpp gctba)
  target_link_libraries(winnow_${name} PUBLIC winnow_gc)
  target_compile_features(winnow_${name} PRIVATE cxx_std_14)
  set_target_properties(winnow_${name} PROPERTIES
    OUTPUT_NAME ${name}
    SOVERSION 1
    VISIBILITY_INLINES_HIDDEN ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/winnow
    INSTALL_RPATH "$ORIGIN")
  if(WINNOW_INSTALL)
    install(TARGETS winnow_${name} LIBRARY DESTINATION lib/winnow
      COMPONENT compat NAMELINK_COMPONENT headers)
  endif()
endforeach()
