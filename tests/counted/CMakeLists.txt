foreach(name counting model)
  winnow_add_test(counted.${name} ${name}.c)
  add_test(NAME counted.${name}.stress COMMAND counted_${name})
  set_tests_properties(counted.${name}.stress PROPERTIES
    ENVIRONMENT "WINNOW_STRESS=11;WINNOW_VERIFY=1")
endforeach()

# With this seed, wn_collect usually meets a cycle whose destructors are due and hold a dead object.
add_test(NAME counted.model.unfinished_cycle COMMAND counted_model 101)
set_tests_properties(counted.model.unfinished_cycle PROPERTIES
  ENVIRONMENT "WINNOW_STRESS=11;WINNOW_VERIFY=1")
