# Refuses, in plain words, a platform that src/platform/ does not cover.

include(CheckCSourceCompiles)
check_c_source_compiles("
  #include <stdlib.h>
  #if defined(__BIONIC__) || defined(__UCLIBC__) || (defined(__GLIBC__) && __GLIBC_MINOR__ < 34)
  #error
  #endif
  int main(void) { return 0; }" WINNOW_LIBC_SUPPORTED)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(unsupported "this system is ${CMAKE_SYSTEM_NAME}")
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64|aarch64|arm64)$")
  set(unsupported "this processor is '${CMAKE_SYSTEM_PROCESSOR}'")
elseif(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(unsupported "this target has ${CMAKE_SIZEOF_VOID_P}-byte pointers")
elseif(NOT CMAKE_C_BYTE_ORDER STREQUAL "LITTLE_ENDIAN")
  set(unsupported "this target is not little-endian")
elseif(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  set(unsupported "this compiler is '${CMAKE_C_COMPILER_ID}'")
elseif(NOT WINNOW_LIBC_SUPPORTED)
  set(unsupported "this C library is another, or older")
else()
  return()
endif()
message(FATAL_ERROR "Winnow needs 64-bit Linux on x86-64 or AArch64, gcc or clang, and glibc 2.34 "
                    "or later or musl, but ${unsupported}.")
