enable_language(C)

set(BANKSHOT_PARSER_SOURCES "${PROJECT_SOURCE_DIR}/.deps/parser" CACHE PATH "The sources of tree-sitter and its grammar")
if(NOT EXISTS ${BANKSHOT_PARSER_SOURCES} AND SKBUILD)
  set(BANKSHOT_PARSER_SOURCES ${PROJECT_BINARY_DIR}/parser)
  include(${PROJECT_SOURCE_DIR}/cmake/fetch_parser.cmake)
endif()
file(GLOB core ${BANKSHOT_PARSER_SOURCES}/*/tree_sitter/core/lib)
file(GLOB grammar ${BANKSHOT_PARSER_SOURCES}/*cuda*/src)
if(NOT core OR NOT grammar)
  message(FATAL_ERROR "${BANKSHOT_PARSER_SOURCES} lacks tree-sitter: run scripts/setup")
endif()

# The grammar is tables, which gain nothing from optimisation.
add_library(tree_sitter STATIC ${core}/src/lib.c ${grammar}/parser.c ${grammar}/scanner.c)
set_source_files_properties(${grammar}/parser.c PROPERTIES COMPILE_OPTIONS -O0)
target_compile_options(tree_sitter PRIVATE -O1)
target_include_directories(tree_sitter SYSTEM PUBLIC ${core}/include PRIVATE ${core}/src)

bankshot_layer(source USES model)
target_link_libraries(bankshot_source PRIVATE tree_sitter)
