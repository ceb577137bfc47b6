bankshot_tests(inspect end_to_end)
