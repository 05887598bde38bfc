add_executable(scene scene.cpp)
target_link_libraries(scene PRIVATE winnow::winnow)

file(READ expected.txt expected)
add_test(NAME scene.plain COMMAND scene)
add_test(NAME scene.stress COMMAND scene)
set_tests_properties(scene.plain scene.stress PROPERTIES PASS_REGULAR_EXPRESSION "^${expected}$")
set_tests_properties(scene.stress PROPERTIES ENVIRONMENT "WINNOW_STRESS=3;WINNOW_VERIFY=1")
