find_package(nlohmann_json 3.10 REQUIRED)

bankshot_layer(report USES model)
target_link_libraries(bankshot_report PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(bankshot_report PUBLIC BANKSHOT_VERSION="${PROJECT_VERSION}")
