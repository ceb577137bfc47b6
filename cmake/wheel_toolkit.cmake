# A pip build takes its CUDA toolkit and CUTLASS from NVIDIA's wheels in the build environment.
execute_process(COMMAND ${Python_EXECUTABLE} -c
                        "import importlib.metadata as m; print(m.distribution('nvidia-cuda-nvcc').locate_file(''))"
                OUTPUT_VARIABLE site_packages OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(BANKSHOT_CUTLASS_INCLUDE ${site_packages}/cutlass_library/source/include)
set(CUDAToolkit_ROOT ${site_packages}/nvidia/cu13)
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_ROOT}/bin/nvcc)

# The names that nvcc and CMake look for, which a wheel cannot hold.
file(CREATE_LINK lib ${CUDAToolkit_ROOT}/lib64 SYMBOLIC)
foreach(library cudart cublas cublasLt)
  file(CREATE_LINK lib${library}.so.13 ${CUDAToolkit_ROOT}/lib/lib${library}.so SYMBOLIC)
endforeach()
