add_library(bankshot_kernels STATIC
  add.cu
  transpose.cu
  common/device.cpp
  common/region.cpp
  common/status.cpp
  gemm/cost_model.cpp
  gemm/ffma.cu
  gemm/gemm.cpp
  gemm/mma/launch.cu
  gemm/pack.cu
  gemm/plan.cpp
  gemm/problem.cpp
  gemm/reduce.cu
  gemm/run.cpp
  gemm/hopper/launch.cu
  gemm/hopper/tensor_map.cpp)
add_library(bankshot::kernels ALIAS bankshot_kernels)

get_filename_component(public_headers ${CMAKE_CURRENT_SOURCE_DIR}/../include ABSOLUTE)
target_include_directories(bankshot_kernels PUBLIC $<BUILD_INTERFACE:${public_headers}> PRIVATE .)
target_include_directories(bankshot_kernels SYSTEM PRIVATE ${BANKSHOT_CUTLASS_INCLUDE})
target_link_libraries(bankshot_kernels PUBLIC CUDA::cudart)
set_target_properties(bankshot_kernels PROPERTIES
  EXPORT_NAME kernels
  POSITION_INDEPENDENT_CODE ON
  CUDA_ARCHITECTURES OFF
  CUDA_RUNTIME_LIBRARY Shared)
# The analyser needs line information, embedded PTX and the shared runtime.
# The standard is a flag because CMake before 3.25.2 does not know that nvcc has C++20.
target_compile_options(bankshot_kernels PRIVATE
  $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20 -lineinfo --expt-relaxed-constexpr -Werror=all-warnings>
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers>)

set_source_files_properties(gemm/hopper/launch.cu PROPERTIES COMPILE_OPTIONS
  "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]")
set_source_files_properties(add.cu transpose.cu gemm/ffma.cu gemm/mma/launch.cu PROPERTIES COMPILE_OPTIONS
  "-gencode=arch=compute_80,code=[sm_80,sm_90,compute_80]")
# These two overlap the Hopper kernel, which takes instructions that sm_80 lacks.
set_source_files_properties(gemm/pack.cu gemm/reduce.cu PROPERTIES COMPILE_OPTIONS
  "-gencode=arch=compute_80,code=[sm_80,compute_80];-gencode=arch=compute_90,code=[sm_90,compute_90]")

# For the tests and the tuner, which run chosen plans.
add_library(bankshot_kernels_internals INTERFACE)
target_include_directories(bankshot_kernels_internals INTERFACE .)
target_link_libraries(bankshot_kernels_internals INTERFACE bankshot::kernels)
