if(TARGET bankshot_kernels)
  add_test(NAME package.AnOutsideProjectUsesTheInstallation
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_and_use ${PROJECT_BINARY_DIR} ${CMAKE_CUDA_COMPILER})
endif()

# It downloads NVIDIA's wheels and builds everything again.
add_test(NAME package.FullPipInstallationStandsAlone
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pip_install_and_use ${PROJECT_SOURCE_DIR})
set_tests_properties(package.FullPipInstallationStandsAlone PROPERTIES LABELS full RUN_SERIAL ON TIMEOUT 3600)

# A root that holds nothing stands for a bare machine.
add_test(NAME package.ABuildNamesAllThatItLacks
         COMMAND ${CMAKE_COMMAND} -E env --unset=CXX ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B bare -G ${CMAKE_GENERATOR}
                 -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_FIND_ROOT_PATH=${CMAKE_CURRENT_BINARY_DIR}/bare
                 -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY)
set_tests_properties(package.ABuildNamesAllThatItLacks PROPERTIES
                     PASS_REGULAR_EXPRESSION "apt[ \n]+install[ \n]+g[+][+][ \n]+libcli11-dev.*nlohmann-json3-dev")
