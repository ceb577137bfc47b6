if(TARGET bankshot_kernels)
  add_test(NAME package.AnOutsideProjectUsesTheInstallation
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_and_use ${PROJECT_BINARY_DIR} ${CMAKE_CUDA_COMPILER})
endif()

# It downloads NVIDIA's wheels and builds everything again.
add_test(NAME package.FullPipInstallationStandsAlone
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pip_install_and_use ${PROJECT_SOURCE_DIR})
set_tests_properties(package.FullPipInstallationStandsAlone PROPERTIES LABELS full RUN_SERIAL ON TIMEOUT 3600)
