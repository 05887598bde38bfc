winnow_add_test(inspect.calls calls.c)
