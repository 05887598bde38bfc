add_executable(frames frames.c)
target_link_libraries(frames PRIVATE winnow::winnow)

# The picture is that of the same program built with -DUSE_LIBGC.
add_test(NAME frames.picture COMMAND frames 20000 40)
set_tests_properties(frames.picture PROPERTIES
  ENVIRONMENT WINNOW_VERIFY=1 PASS_REGULAR_EXPRESSION "picture b9079f4581d8c2da")
