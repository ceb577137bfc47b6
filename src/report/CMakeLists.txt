find_package(nlohmann_json 3.10 REQUIRED)

bankshot_layer(report USES model toolchain)
target_link_libraries(bankshot_report PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(bankshot_report PUBLIC BANKSHOT_VERSION="${PROJECT_VERSION}")

# The HTML report's page is compiled in, as one string.
foreach(part style.css elements.js banks.js tiles.js sectors.js source.js trace.js launches.js report.js)
  string(MAKE_C_IDENTIFIER ${part} variable)
  file(READ page/${part} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${part})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
target_include_directories(bankshot_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
