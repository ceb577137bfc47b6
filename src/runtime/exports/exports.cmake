# Writes what the stand-in takes from the toolkit that it is built with:
#   generated.cpp   the names of errors, and a function that refuses by name for each one that the real libraries export
#   aliases.ld      the other names of functions: those for a per-thread default stream, and CUDA 12's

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

# What only CUDA 12 has, and how a vendor's library starts, in case the toolkit has no stub of the driver.
set(functions
    cudaLaunchCooperativeKernelMultiDevice cudaSetDoubleForDevice cudaSetDoubleForHost
    cudaSignalExternalSemaphoresAsync_v2 cudaSignalExternalSemaphoresAsync_v2_ptsz
    cudaWaitExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync_v2_ptsz cuGetExportTable)
foreach(library ${CUDA_cudart_LIBRARY} ${CUDA_cuda_driver_LIBRARY} ${CUDA_cublas_LIBRARY})
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${library} OUTPUT_VARIABLE symbols ERROR_QUIET)
  string(REGEX MATCHALL " T _*cu[A-Za-z0-9_]+" symbols "${symbols}")
  list(TRANSFORM symbols REPLACE " T " "")
  list(APPEND functions ${symbols})
endforeach()
list(REMOVE_DUPLICATES functions)

set(aliases ${cuda12_names})
set(refusals "")
foreach(function ${functions})
  if(NOT function MATCHES "BeginCapture" AND function MATCHES "^(_*cuda.*)_pt(sz|ds)$")
    list(APPEND aliases ${function}=${CMAKE_MATCH_1})
  else()
    string(APPEND refusals "REFUSE(${function})\n")
  endif()
endforeach()
list(TRANSFORM aliases REPLACE "(.+)=(.+)" "\\1 = \\2")
list(JOIN aliases ";\n" aliases)
file(CONFIGURE OUTPUT aliases.ld CONTENT "${aliases};\n")

find_file(BANKSHOT_CUDA_H cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(READ ${BANKSHOT_CUDA_H} header)
string(REGEX MATCHALL "CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) += [0-9]+" driver_errors "${header}")
list(TRANSFORM driver_errors REPLACE "([A-Z0-9_]+) += ([0-9]+)" "      {\\2, \"\\1\", nullptr},")
list(JOIN driver_errors "\n" driver_errors)
configure_file(${CMAKE_CURRENT_LIST_DIR}/generated.cpp.in generated.cpp @ONLY)

add_executable(write_error_texts ${CMAKE_CURRENT_LIST_DIR}/write_error_texts.cpp)
target_link_libraries(write_error_texts PRIVATE CUDA::cudart)
add_custom_command(OUTPUT error_texts.inc COMMAND write_error_texts error_texts.inc)
