# The layout is fixed, because bin/bankshot finds its parts relative to itself.
include(CMakePackageConfigHelpers)

install(TARGETS bankshot EXPORT Bankshot DESTINATION bin)
install(TARGETS bankshot_cudart bankshot_follower bankshot_shelter DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
if(TARGET bankshot_kernels)
  install(TARGETS bankshot_kernels EXPORT Bankshot DESTINATION lib INCLUDES DESTINATION include)
endif()

install(DIRECTORY ${BANKSHOT_CUTLASS_INCLUDE}/ DESTINATION share/bankshot/cutlass OPTIONAL)
if(NOT SKBUILD)  # a wheel depends on NVIDIA's own
  install(PROGRAMS .deps/wheels/nvidia/cu13/bin/nvdisasm DESTINATION share/bankshot/nvidia/cu13/bin OPTIONAL)
endif()

write_basic_package_version_file(BankshotConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT Bankshot NAMESPACE bankshot:: FILE BankshotTargets.cmake DESTINATION lib/cmake/Bankshot)
install(FILES cmake/BankshotConfig.cmake ${PROJECT_BINARY_DIR}/BankshotConfigVersion.cmake
        DESTINATION lib/cmake/Bankshot)
