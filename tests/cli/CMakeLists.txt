# The winnow command, as a user runs it, and its files in the programs that are meant to read them.
if(NOT TARGET winnow_cli OR NOT TARGET winnow_gc)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(SYSTEM_LIBgc libgc.so.1 REQUIRED)
find_program(CLANG clang REQUIRED)

add_executable(cli_subject subject.c)
target_link_libraries(cli_subject PRIVATE winnow)

add_executable(cli_libgc_subject libgc_subject.c)
target_link_libraries(cli_libgc_subject PRIVATE ${SYSTEM_LIBgc} ${CMAKE_DL_LIBS})

set(examples ${PROJECT_SOURCE_DIR}/examples/diagnosing)
add_executable(cli_vanished_asan ${examples}/vanished.c)
target_compile_options(cli_vanished_asan PRIVATE -fsanitize=address)
target_link_options(cli_vanished_asan PRIVATE -fsanitize=address)
target_link_libraries(cli_vanished_asan PRIVATE winnow)
add_compile_definitions(_GNU_SOURCE)

get_target_property(readers winnow_readers INTERFACE_SOURCES)
file(GLOB reader_headers ${PROJECT_SOURCE_DIR}/cli/*.h)
add_custom_command(OUTPUT cli_fuzz_readers
  COMMAND ${CLANG} -O1 -g -D_GNU_SOURCE -fsanitize=fuzzer,address,undefined
          -fno-sanitize-recover=all -I${PROJECT_SOURCE_DIR}/cli -I${PROJECT_SOURCE_DIR}/src
          -I${PROJECT_SOURCE_DIR}/include -o cli_fuzz_readers
          ${CMAKE_CURRENT_SOURCE_DIR}/fuzz_readers.c ${readers} $<TARGET_LINKER_FILE:winnow>
          -Wl,-rpath,$<TARGET_FILE_DIR:winnow> ${YAJL_LIBRARY} -lm
  DEPENDS fuzz_readers.c ${readers} ${reader_headers} VERBATIM)
add_custom_target(cli_fuzzer ALL DEPENDS cli_fuzz_readers)
add_dependencies(cli_fuzzer winnow)

# Compiles the fuzz target as the other sources are, for the warnings and the linter.
add_library(cli_fuzz_target OBJECT fuzz_readers.c)
target_include_directories(cli_fuzz_target PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(cli_fuzz_target PRIVATE winnow_internal)

set(programs ${PROJECT_BINARY_DIR}/bin ${CMAKE_CURRENT_BINARY_DIR}
             ${PROJECT_BINARY_DIR}/examples/diagnosing)
foreach(topic bad_input compare debugging guide run snapshots viewers)
  add_test(NAME cli.${topic}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  list(JOIN programs : path)
  set_tests_properties(cli.${topic} PROPERTIES ENVIRONMENT "PROGRAM_FOLDERS=${path}")
endforeach()
