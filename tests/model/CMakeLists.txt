bankshot_tests(model bankshot_model)
