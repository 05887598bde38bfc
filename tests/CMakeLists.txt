winnow_add_folders()
