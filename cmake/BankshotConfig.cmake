# find_package(Bankshot) gives the library bankshot::kernels, the program bankshot::bankshot, and bankshot_add_test.
include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit)
include(${CMAKE_CURRENT_LIST_DIR}/BankshotTargets.cmake)

# bankshot_add_test(target [NAME name] [FAIL_ON kind...] [OPTIONS option...] [ARGS argument...])
#
# A CTest test that runs the executable `target` under the analyser, with no GPU. The target is given line information
# and the shared CUDA runtime. OPTIONS go to `bankshot run` and ARGS to the program.
function(bankshot_add_test target)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "NAME" "FAIL_ON;OPTIONS;ARGS")
  if(test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "bankshot_add_test: unknown arguments: ${test_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT test_NAME)
    set(test_NAME ${target}.bankshot)
  endif()
  list(TRANSFORM test_FAIL_ON PREPEND --fail-on=)

  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
  add_test(NAME ${test_NAME}
           COMMAND bankshot::bankshot run ${test_FAIL_ON} ${test_OPTIONS} $<TARGET_FILE:${target}> -- ${test_ARGS})
endfunction()
