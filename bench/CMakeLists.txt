# Also a project of its own (cmake -S bench), which needs only nvcc, cuBLAS and the CUTLASS headers.
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_CUDA_ARCHITECTURES 90)
  project(BankshotBench LANGUAGES CXX CUDA)
  set(CMAKE_CXX_STANDARD 20)
  find_package(CUDAToolkit REQUIRED)
  add_subdirectory(../kernels kernels)
endif()

add_executable(bankshot-fit fit.cpp)
target_link_libraries(bankshot-fit PRIVATE bankshot_kernels_internals)

# NVIDIA's compiler wheels come without cuBLAS; the library itself does not need it.
if(NOT TARGET CUDA::cublas OR NOT TARGET CUDA::cublasLt)
  message(STATUS "cuBLAS was not found, so the GPU benchmark is left out")
  return()
endif()

add_library(bankshot_bench_harness STATIC arrays.cu gemm_case.cpp peer.cpp timing.cpp)
target_link_libraries(bankshot_bench_harness PUBLIC bankshot::kernels CUDA::cublas CUDA::cublasLt)
set_target_properties(bankshot_bench_harness PROPERTIES
  CUDA_ARCHITECTURES "80-virtual;90-real" CUDA_RUNTIME_LIBRARY Shared)

add_executable(bankshot-bench main.cpp rows.cpp shapes.cpp)
target_link_libraries(bankshot-bench PRIVATE bankshot_bench_harness)

add_executable(bankshot-tune tune.cpp)
target_link_libraries(bankshot-tune PRIVATE bankshot_bench_harness bankshot_kernels_internals)
set_target_properties(bankshot-bench bankshot-tune PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
