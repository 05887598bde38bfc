# Debian packages, one for each installed component. None of them provides or replaces libgc.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Winnow authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS
  ${PROJECT_BINARY_DIR}/lib ${PROJECT_BINARY_DIR}/lib/winnow)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_GENERATE_SHLIBS ON)

get_cmake_property(components COMPONENTS)

macro(winnow_package component name section description)
  if(${component} IN_LIST components)
    string(TOUPPER ${component} key)
    set(CPACK_DEBIAN_${key}_PACKAGE_NAME ${name})
    set(CPACK_DEBIAN_${key}_PACKAGE_SECTION ${section})
    set(CPACK_COMPONENT_${key}_DESCRIPTION "${description}")
    set(CPACK_COMPONENT_${key}_DEPENDS ${ARGN})
    install(FILES LICENSE DESTINATION share/doc/${name} RENAME copyright COMPONENT ${component}
      EXCLUDE_FROM_ALL)
  endif()
endmacro()

winnow_package(library libwinnow${PROJECT_VERSION_MAJOR} libs "The shared library.")
winnow_package(headers libwinnow-dev libdevel "The headers and the static library." library compat)
winnow_package(compat libwinnow-gc libs "The drop-in libgc, in a folder of its own.")
winnow_package(command winnow devel "The winnow command." compat)

include(CPack)
