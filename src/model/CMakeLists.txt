bankshot_layer(model)
target_include_directories(bankshot_model SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(bankshot_model SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
