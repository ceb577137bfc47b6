bankshot_tests(isa end_to_end)
