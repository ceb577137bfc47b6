# Writes what the stand-in takes from the toolkit that it is built with:
#   generated.cpp   the names of errors, and the versions of the driver's functions, the functions for a per-thread default
#                   stream, and one that refuses by name for each other one that the real libraries export
#   aliases.ld      CUDA 12's names of functions

set(cuda12_names
    cudaEventElapsedTime_v2=cudaEventElapsedTime
    cudaGraphAddDependencies_v2=cudaGraphAddDependencies
    cudaGraphAddNode_v2=cudaGraphAddNode
    cudaGraphGetEdges_v2=cudaGraphGetEdges
    cudaGraphNodeGetDependencies_v2=cudaGraphNodeGetDependencies
    cudaGraphNodeGetDependentNodes_v2=cudaGraphNodeGetDependentNodes
    cudaGraphRemoveDependencies_v2=cudaGraphRemoveDependencies
    cudaMemAdvise_v2=cudaMemAdvise
    cudaMemPrefetchAsync_v2=cudaMemPrefetchAsync
    cudaMemPrefetchAsync_v2_ptsz=cudaMemPrefetchAsync
    cudaStreamGetCaptureInfo_v2_ptsz=cudaStreamGetCaptureInfo_v2
    cudaStreamGetCaptureInfo_v3=cudaStreamGetCaptureInfo
    cudaStreamGetCaptureInfo_v3_ptsz=cudaStreamGetCaptureInfo
    cudaStreamUpdateCaptureDependencies_v2=cudaStreamUpdateCaptureDependencies
    cudaStreamUpdateCaptureDependencies_v2_ptsz=cudaStreamUpdateCaptureDependencies
    cudaThreadExit=cudaDeviceReset
    cudaThreadGetCacheConfig=cudaDeviceGetCacheConfig
    cudaThreadGetLimit=cudaDeviceGetLimit
    cudaThreadSetCacheConfig=cudaDeviceSetCacheConfig
    cudaThreadSetLimit=cudaDeviceSetLimit
    cudaThreadSynchronize=cudaDeviceSynchronize)

# What only CUDA 12 has.
set(functions
    cudaLaunchCooperativeKernelMultiDevice cudaSetDoubleForDevice cudaSetDoubleForHost
    cudaSignalExternalSemaphoresAsync_v2 cudaSignalExternalSemaphoresAsync_v2_ptsz
    cudaWaitExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync_v2_ptsz)
foreach(library ${CUDA_cudart_LIBRARY} ${CUDA_cublas_LIBRARY} ${CUDA_cublasLt_LIBRARY} ${CUDA_curand_LIBRARY})
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${library} OUTPUT_VARIABLE symbols ERROR_QUIET)
  string(REGEX MATCHALL " T _*cu[A-Za-z0-9_]+" symbols "${symbols}")
  list(TRANSFORM symbols REPLACE " T " "")
  list(APPEND functions ${symbols})
endforeach()

# The driver's come from its headers, since NVIDIA's wheels have no libcuda.
find_file(BANKSHOT_CUDA_H cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
cmake_path(GET BANKSHOT_CUDA_H PARENT_PATH headers)
foreach(header cuda.h cudaGL.h cudaProfiler.h)
  file(READ ${headers}/${header} text)
  string(REGEX MATCHALL "(CUDAAPI[ \n]+|#define +cu[A-Za-z0-9_]+ +|_PT(DS|SZ)\\()cu[A-Za-z0-9_]+" mentions "${text}")
  foreach(mention ${mentions})
    string(REGEX MATCH "cu[A-Za-z0-9_]+$" function "${mention}")
    list(APPEND functions ${function})
    if(mention MATCHES "^_PT..")
      string(TOLOWER ${CMAKE_MATCH_0} suffix)
      list(APPEND functions ${function}${suffix})
    endif()
  endforeach()
endforeach()
list(REMOVE_DUPLICATES functions)

set(aliases "")
set(definitions "")
set(per_thread "")
foreach(function ${functions})
  if(function MATCHES "^(.*)_pt(sz|ds)$" AND CMAKE_MATCH_1 IN_LIST functions)
    string(APPEND per_thread "PER_THREAD(${function}, ${CMAKE_MATCH_1})\n")
  else()
    string(APPEND definitions "REFUSE(${function})\n")
  endif()
endforeach()
foreach(alias ${cuda12_names})
  if(alias MATCHES "^(.*_ptsz)=(.*)$")
    string(APPEND per_thread "PER_THREAD(${CMAKE_MATCH_1}, ${CMAKE_MATCH_2})\n")
  else()
    list(APPEND aliases ${alias})
  endif()
endforeach()
list(TRANSFORM aliases REPLACE "(.+)=(.+)" "\\1 = \\2")
list(JOIN aliases ";\n" aliases)
file(CONFIGURE OUTPUT aliases.ld CONTENT "${aliases};\n")

file(READ ${BANKSHOT_CUDA_H} header)
string(REGEX MATCHALL "CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) += [0-9]+" driver_errors "${header}")
list(TRANSFORM driver_errors REPLACE "([A-Z0-9_]+) += ([0-9]+)" "      {\\2, \"\\1\", nullptr},")
list(JOIN driver_errors "\n" driver_errors)

file(READ ${headers}/cudaTypedefs.h header)
string(REGEX MATCHALL "\\*PFN_cu[A-Za-z0-9]+_v[0-9]+\\)" driver_versions "${header}")
list(REMOVE_DUPLICATES driver_versions)
list(TRANSFORM driver_versions REPLACE "\\*PFN_(.+)_v([0-9]+)\\)" "      {\"\\1\", \\2},")
list(JOIN driver_versions "\n" driver_versions)
configure_file(${CMAKE_CURRENT_LIST_DIR}/generated.cpp.in generated.cpp @ONLY)

add_executable(write_error_texts ${CMAKE_CURRENT_LIST_DIR}/write_error_texts.cpp)
target_link_libraries(write_error_texts PRIVATE CUDA::cudart)
add_custom_command(OUTPUT error_texts.inc COMMAND write_error_texts error_texts.inc)
