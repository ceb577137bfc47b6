bankshot_tests(report end_to_end)
