find_package(Eigen3 3.4 REQUIRED NO_MODULE)
include(exports/exports.cmake)

bankshot_layer(runtime USES model toolchain binary machine engine report driver EXCLUDE exports/write_error_texts.cpp)
target_include_directories(bankshot_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(bankshot_runtime PRIVATE Eigen3::Eigen)

# The stand-in itself. It exports the C ABI, `free` and a few system calls, so it shares no C++ symbol with the program.
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/exports/versions.map)
set(alias_script ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld)
add_library(bankshot_cudart SHARED $<TARGET_OBJECTS:bankshot_runtime> ${CMAKE_CURRENT_BINARY_DIR}/generated.cpp
                                   ${CMAKE_CURRENT_BINARY_DIR}/error_texts.inc)
target_link_libraries(bankshot_cudart PRIVATE bankshot_runtime ${alias_script} ${CMAKE_DL_LIBS})
target_compile_options(bankshot_cudart PRIVATE -O0)
# Its own calls of `free` must reach a program's allocator, as those of `malloc` do. mold binds them all the same.
target_link_options(bankshot_cudart PRIVATE -fuse-ld=bfd)
target_link_options(bankshot_cudart PRIVATE -static-libstdc++ LINKER:-soname,libcudart.so.13 LINKER:--no-undefined
                    LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions LINKER:--export-dynamic-symbol=free
                    LINKER:--wrap=__cxa_atexit LINKER:--wrap=__cxa_thread_atexit "LINKER:--version-script=${version_script}")
set_target_properties(bankshot_cudart PROPERTIES
                      NO_SONAME ON CXX_VISIBILITY_PRESET hidden LINK_DEPENDS "${version_script};${alias_script}"
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
