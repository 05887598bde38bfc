winnow_add_test(weak_table.table table.c)
