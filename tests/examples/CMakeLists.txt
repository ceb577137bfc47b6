bankshot_tests(examples end_to_end)
target_compile_definitions(examples_tests PRIVATE BANKSHOT_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")
