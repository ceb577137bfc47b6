# The same kernels in the three ways that nvcc stores them.
set(flags_zstd -arch=sm_90a)
set(flags_lz4 -arch=sm_80 --compress-mode=speed -Xfatbin -compress-all)
set(flags_plain -arch=sm_90 --no-compress)
set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/resources.cu)
foreach(way zstd lz4 plain)
  add_custom_command(OUTPUT ${way}.fatbin DEPENDS ${source}
                     COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -lineinfo ${flags_${way}} ${source} -o ${way}.fatbin)
endforeach()
add_custom_target(test_fatbins DEPENDS zstd.fatbin lz4.fatbin plain.fatbin)

bankshot_tests(binary bankshot_binary)
add_dependencies(binary_tests test_fatbins)
target_compile_definitions(binary_tests PRIVATE BANKSHOT_FATBIN_DIR="${CMAKE_CURRENT_BINARY_DIR}")
