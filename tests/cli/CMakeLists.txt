bankshot_tests(cli end_to_end)
