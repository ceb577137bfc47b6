cmake_minimum_required(VERSION 3.22)
project(Bankshot VERSION 0.2.0 LANGUAGES NONE)

option(BANKSHOT_BUILD_TESTS "Build the tests" ON)
option(BANKSHOT_BUILD_KERNELS "Build the kernel library and its benchmark" ON)
option(BANKSHOT_BUILD_PYTHON "Build the Python package" OFF)
set(BANKSHOT_CUTLASS_INCLUDE "${PROJECT_SOURCE_DIR}/.deps/wheels/cutlass_library/source/include"
    CACHE PATH "The folder that holds cute/ and cutlass/")

include(cmake/system_packages.cmake)
enable_language(CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(SKBUILD)
  include(cmake/wheel_toolkit.cmake)
endif()
find_package(CUDAToolkit REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
link_libraries(${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})  # before glibc 2.34, these are not in libc

include(cmake/layers.cmake)
if(BANKSHOT_BUILD_TESTS)
  enable_testing()
  include(cmake/testing.cmake)
endif()

foreach(layer model toolchain ptx binary lowering machine isa analysis checks values inspect timing costs engine source layout report driver runtime runner repair project cli)
  add_subdirectory(src/${layer})
endforeach()

if(BANKSHOT_BUILD_KERNELS)
  set(CMAKE_CUDA_STANDARD_REQUIRED OFF)  # or it is inherited from C++, whose standard CMake 3.25.1 cannot ask of nvcc
  enable_language(CUDA)
  add_subdirectory(kernels)
  add_subdirectory(bench)
endif()

if(BANKSHOT_BUILD_PYTHON)
  add_subdirectory(python)
endif()

include(cmake/install.cmake)

if(BANKSHOT_BUILD_TESTS)
  add_subdirectory(tests)
endif()
