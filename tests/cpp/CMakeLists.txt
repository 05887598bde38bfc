# The C++ layer is all headers, so what is tested is each compiler's work on them: optimised, where
# traces become lists of fields, and unoptimised under ASan and UBSan.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Never built: it tells the linter and editors how to compile these.
add_library(cpp_sources OBJECT EXCLUDE_FROM_ALL main.cpp misuse.cpp)
target_link_libraries(cpp_sources PRIVATE winnow)

set(flags_optimised -O2)
set(flags_sanitized -O0 -DSANITIZED -fsanitize=address,undefined -fno-sanitize-recover=all)
set(stress_optimised 7)
set(stress_sanitized 41)

foreach(compiler g++ clang++)
  find_program(path_of_${compiler} ${compiler} REQUIRED)
  set(path ${path_of_${compiler}})
  string(REPLACE + x name ${compiler})
  add_test(NAME cpp.${name}.misuse COMMAND Python3::Interpreter
    ${CMAKE_CURRENT_SOURCE_DIR}/check_misuse.py ${path} ${PROJECT_SOURCE_DIR}/include)

  foreach(kind optimised sanitized)
    set(program ${CMAKE_CURRENT_BINARY_DIR}/${name}_${kind})
    add_custom_command(OUTPUT ${program}.o DEPFILE ${program}.d DEPENDS main.cpp
      COMMAND ${path} -std=c++17 -Wall -Wextra -Werror ${flags_${kind}} -MD -MF ${program}.d
        -I${PROJECT_SOURCE_DIR}/include -c ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp -o ${program}.o)
    add_custom_command(OUTPUT ${program} DEPENDS ${program}.o winnow
      COMMAND ${path} ${flags_${kind}} ${program}.o -o ${program} -pthread -lcmocka
        $<TARGET_FILE:winnow> -Wl,-rpath,$<TARGET_FILE_DIR:winnow>)
    add_custom_target(cpp_${name}_${kind} ALL DEPENDS ${program})
    add_test(NAME cpp.${name}.${kind} COMMAND ${program})
    add_test(NAME cpp.${name}.${kind}.stress COMMAND ${program})
    set_tests_properties(cpp.${name}.${kind}.stress PROPERTIES
      ENVIRONMENT "WINNOW_STRESS=${stress_${kind}};WINNOW_VERIFY=1")
  endforeach()
endforeach()
