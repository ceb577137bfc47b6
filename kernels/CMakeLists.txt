file(GLOB hopper_instances CONFIGURE_DEPENDS gemm/hopper/instances/*.cu)
# On Hopper these overlap the launch before them, which takes instructions that sm_80 lacks.
set(overlapping_kernels add.cu gemm/ffma.cu gemm/ffma_small.cu gemm/gate.cu gemm/pack.cu gemm/reduce.cu gemm/tiny.cu
                        transpose/tiles.cu transpose/weave.cu)

add_library(bankshot_kernels STATIC
  ${hopper_instances}
  ${overlapping_kernels}
  gemm/mma/launch.cu
  common/device.cpp
  common/region.cpp
  common/status.cpp
  gemm/cost_model.cpp
  gemm/gemm.cpp
  gemm/hopper/launch.cpp
  gemm/hopper/layout.cpp
  gemm/hopper/tensor_map.cpp
  gemm/plan.cpp
  gemm/problem.cpp
  gemm/run.cpp
  gemm/schedule.cpp)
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
  $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20 -lineinfo --compress-mode=size --expt-relaxed-constexpr -Werror=all-warnings>
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers>)

set_source_files_properties(${hopper_instances} PROPERTIES COMPILE_OPTIONS
  "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]")
set_source_files_properties(gemm/mma/launch.cu PROPERTIES COMPILE_OPTIONS
  "-gencode=arch=compute_80,code=[sm_80,sm_90,compute_80]")
set_source_files_properties(${overlapping_kernels} PROPERTIES COMPILE_OPTIONS
  "-gencode=arch=compute_80,code=[sm_80,compute_80];-gencode=arch=compute_90,code=[sm_90,compute_90]")

# For the tests and the tuner, which run chosen plans.
add_library(bankshot_kernels_internals INTERFACE)
target_include_directories(bankshot_kernels_internals INTERFACE .)
target_link_libraries(bankshot_kernels_internals INTERFACE bankshot::kernels)
