bankshot_layer(repair USES model toolchain binary source layout report runner EXCLUDE shelter/shelter.cpp)

# Preloaded into trial runs, so that they leave the user's files alone.
add_library(bankshot_shelter SHARED shelter/shelter.cpp)
target_compile_options(bankshot_shelter PRIVATE ${BANKSHOT_WARNINGS} -U_FORTIFY_SOURCE)
target_link_libraries(bankshot_shelter PRIVATE ${CMAKE_DL_LIBS})
target_link_options(bankshot_shelter PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
set_target_properties(bankshot_shelter PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                                  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
