cmake_minimum_required(VERSION 3.21)

file(STRINGS include/winnow/abi.h version_line REGEX "define WN_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(winnow VERSION ${version} DESCRIPTION "A garbage collector for C and C++" LANGUAGES C)

include(cmake/platform.cmake)

# A project that includes Winnow gets the two libraries and nothing else, unless it asks.
option(WINNOW_TOOLS "Build the drop-in libgc and the winnow command" ${PROJECT_IS_TOP_LEVEL})
option(WINNOW_INSTALL "Add the rules that install Winnow" ${PROJECT_IS_TOP_LEVEL})
option(WINNOW_WERROR "Treat warnings as errors" OFF)
option(WINNOW_ASSERTS "Check the collector's invariants as it runs" OFF)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and the examples" OFF)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

if(WINNOW_TOOLS)
  include(CheckLanguage)
  check_language(CXX)
  if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra $<$<BOOL:${WINNOW_WERROR}>:-Werror>)

include(cmake/library.cmake)

if(WINNOW_TOOLS)
  foreach(folder compat cli)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endif()

if(WINNOW_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  include(cmake/testing.cmake)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
