find_package(nlohmann_json 3.10 REQUIRED)

bankshot_layer(model)
target_include_directories(bankshot_model SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(bankshot_model SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(bankshot_model PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
