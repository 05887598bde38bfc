# Programs under ASan, UBSan and valgrind get true reports and no false ones.
find_program(VALGRIND valgrind REQUIRED)

add_executable(sanitizers_plain program.c)
add_executable(sanitizers_checked program.c)
target_link_libraries(sanitizers_plain PRIVATE winnow)
target_link_libraries(sanitizers_checked PRIVATE winnow)
set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(sanitizers_checked PRIVATE ${sanitize})
target_link_options(sanitizers_checked PRIVATE ${sanitize})

set(valgrind ${VALGRIND} --quiet --error-exitcode=1 --fair-sched=yes $<TARGET_FILE:sanitizers_plain>)
add_test(NAME sanitizers.valgrind_correct COMMAND ${valgrind} correct)
add_test(NAME sanitizers.valgrind_collected COMMAND ${valgrind} collected)
set_tests_properties(sanitizers.valgrind_collected PROPERTIES
  PASS_REGULAR_EXPRESSION "about to misuse\n[^\n]*Invalid read")

add_test(NAME sanitizers.asan_correct COMMAND sanitizers_checked correct)
# Locals whose address is taken then live outside the stack.
add_test(NAME sanitizers.asan_fake_stack COMMAND sanitizers_checked correct)
set_tests_properties(sanitizers.asan_fake_stack PROPERTIES
  ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=1)
foreach(misuse collected collected_large freed)
  add_test(NAME sanitizers.asan_${misuse} COMMAND sanitizers_checked ${misuse})
  set_tests_properties(sanitizers.asan_${misuse} PROPERTIES
    PASS_REGULAR_EXPRESSION "about to misuse.*AddressSanitizer: use-after-poison")
endforeach()
