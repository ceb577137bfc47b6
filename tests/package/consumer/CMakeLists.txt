cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(Consumer LANGUAGES C CXX CUDA)
enable_testing()

find_package(Bankshot 0.1 REQUIRED)

add_executable(sums sums.cu)
target_link_libraries(sums PRIVATE bankshot::kernels)

bankshot_add_test(sums FAIL_ON bank-conflict uncoalesced OPTIONS --kernel fill ARGS 1)

bankshot_add_test(sums NAME strided FAIL_ON uncoalesced ARGS 8)
set_tests_properties(strided PROPERTIES PASS_REGULAR_EXPRESSION "sums.cu:9: uncoalesced.*--fail-on uncoalesced matches")

# The two interfaces, as the manual of version 0.1 shows them.
add_executable(linear_layer linear_layer.cu)
add_executable(from_c from_c.c)
foreach(program linear_layer from_c)
  target_link_libraries(${program} PRIVATE bankshot::kernels)
endforeach()
target_link_libraries(from_c PRIVATE CUDA::cudart)
bankshot_add_test(linear_layer FAIL_ON bank-conflict OPTIONS --launches 4)
bankshot_add_test(from_c)
