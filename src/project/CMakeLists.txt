find_package(nlohmann_json 3.10 REQUIRED)

bankshot_layer(project USES model toolchain report runner)
target_link_libraries(bankshot_project PRIVATE nlohmann_json::nlohmann_json)
