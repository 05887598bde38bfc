add_executable(lisp builtins.c errors.c eval.c main.c objects.c printer.c reader.c tables.c)
target_link_libraries(lisp PRIVATE winnow::winnow)

# Runs tests/PROGRAM.lisp with the given settings.
function(add_lisp_test program mode)
  add_test(NAME lisp.${program}_${mode} COMMAND lisp check.lisp ${program}.lisp
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tests)
  set_tests_properties(lisp.${program}_${mode} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

foreach(program closures tables vectors weak)
  add_lisp_test(${program} plain)
  add_lisp_test(${program} stress WINNOW_STRESS=37 WINNOW_VERIFY=1)
endforeach()
add_lisp_test(limits plain WINNOW_MAX_HEAP=32M)
add_lisp_test(limits verify WINNOW_MAX_HEAP=32M WINNOW_VERIFY=1 WINNOW_PAUSE=1ms)
