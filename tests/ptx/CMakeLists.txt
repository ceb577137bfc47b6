bankshot_tests(ptx bankshot_ptx)
