bankshot_layer(driver USES model toolchain binary machine engine report)
target_include_directories(bankshot_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
