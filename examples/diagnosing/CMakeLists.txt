# The programs of docs/diagnosing.md. tests/cli works through each.
foreach(name leak pause vanished)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE winnow::winnow)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
