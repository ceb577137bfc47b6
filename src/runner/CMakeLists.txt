bankshot_layer(runner USES model toolchain binary report EXCLUDE follower/follower.cpp)

# It is loaded into every process of a run or a build, so it needs nothing but the C library.
add_library(bankshot_follower SHARED follower/follower.cpp)
target_compile_options(bankshot_follower PRIVATE ${BANKSHOT_WARNINGS} -fno-exceptions)
target_link_options(bankshot_follower PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
target_link_libraries(bankshot_follower PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(bankshot_follower PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The start-up hook of Python lies beside the libraries.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/startup ${PROJECT_BINARY_DIR}/lib/startup SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/python/startup DESTINATION lib PATTERN __pycache__ EXCLUDE)
