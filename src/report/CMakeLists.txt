find_package(nlohmann_json 3.10 REQUIRED)

bankshot_layer(report USES model)
target_link_libraries(bankshot_report PRIVATE nlohmann_json::nlohmann_json)
