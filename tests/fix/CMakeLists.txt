bankshot_tests(fix bankshot_fix end_to_end)
