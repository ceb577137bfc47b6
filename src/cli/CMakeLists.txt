find_package(CLI11 REQUIRED)

bankshot_layer(cli USES model toolchain ptx binary source layout report runner repair project EXCLUDE main.cpp)

add_executable(bankshot main.cpp)
target_link_libraries(bankshot PRIVATE bankshot_cli bankshot_model bankshot_toolchain bankshot_report bankshot_runner
                                       bankshot_project CLI11::CLI11)
# Parsing a command line takes no time, and CLI11 compiles three times as fast unoptimised.
target_compile_options(bankshot PRIVATE ${BANKSHOT_WARNINGS} -O0)
target_link_options(bankshot PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(bankshot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(bankshot bankshot_cudart bankshot_follower bankshot_shelter)

# The build folder is laid out like an installation, which is how the program finds its parts (see toolchain/tools.cpp).
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/bankshot)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
file(CREATE_LINK ${BANKSHOT_CUTLASS_INCLUDE} ${PROJECT_BINARY_DIR}/share/bankshot/cutlass SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/.deps/wheels/nvidia ${PROJECT_BINARY_DIR}/share/bankshot/nvidia SYMBOLIC)
