find_package(nlohmann_json 3.10 REQUIRED)

# For tests that run bin/bankshot: link it and include "support/end_to_end.hpp".
add_library(end_to_end STATIC end_to_end.cpp)
target_link_libraries(end_to_end PUBLIC bankshot_cli bankshot_report nlohmann_json::nlohmann_json)
target_include_directories(end_to_end PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(end_to_end PRIVATE BANKSHOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                              BANKSHOT_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(end_to_end PRIVATE ${BANKSHOT_WARNINGS} -O0)
add_dependencies(end_to_end bankshot)
