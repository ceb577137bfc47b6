cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(Consumer LANGUAGES CXX CUDA)
enable_testing()

find_package(Bankshot 0.1 REQUIRED)

add_executable(sums sums.cu)
target_link_libraries(sums PRIVATE bankshot::kernels)

bankshot_add_test(sums FAIL_ON bank-conflict uncoalesced OPTIONS --kernel fill ARGS 1)

bankshot_add_test(sums NAME strided FAIL_ON uncoalesced ARGS 8)
set_tests_properties(strided PROPERTIES PASS_REGULAR_EXPRESSION "sums.cu:9: uncoalesced.*--fail-on uncoalesced matches")
