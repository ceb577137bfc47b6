bankshot_tests(runtime end_to_end bankshot_binary bankshot_driver ${CMAKE_DL_LIBS})
target_include_directories(runtime_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(runtime_tests PRIVATE BANKSHOT_STAND_IN="$<TARGET_FILE:bankshot_cudart>"
                                                 BANKSHOT_REAL_CUDART="${CUDA_cudart_LIBRARY}")
