include(CheckFunctionExists)
check_function_exists(makecontext HAVE_MAKECONTEXT) # musl has none

if(HAVE_MAKECONTEXT)
  add_executable(example_fibers main.c)
  target_link_libraries(example_fibers PRIVATE winnow::winnow)
  add_test(NAME examples.fibers COMMAND example_fibers)
  set_tests_properties(examples.fibers PROPERTIES
    PASS_REGULAR_EXPRESSION "^100 fibers summed 127500\n$")
endif()
