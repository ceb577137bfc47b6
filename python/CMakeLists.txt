# In a wheel the package folder is the installation prefix. In a build folder, links make one like it for the tests.
if(NOT SKBUILD)
  set(package ${PROJECT_BINARY_DIR}/python/bankshot)
  file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/bankshot bankshot/*.*)
  file(MAKE_DIRECTORY ${package})
  foreach(part ${parts})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/bankshot/${part} ${package}/${part} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin ${package}/bin SYMBOLIC)
endif()

if(TARGET bankshot_kernels)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_package(nanobind CONFIG REQUIRED)

  if(SKBUILD)
    # One wheel then serves every Python from 3.10: what depends on the version is in the package nanobind-backend.
    set(stable_abi BACKEND_MODULE nanobind_backend)
  endif()
  nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE ${stable_abi}
                      native/module.cpp native/operand.cpp native/operations.cpp native/torch_calls.cpp)
  target_link_libraries(_native PRIVATE bankshot::kernels)
  target_compile_options(_native PRIVATE ${BANKSHOT_WARNINGS})
  set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/../nvidia/cu13/lib)
  if(SKBUILD)
    install(TARGETS _native DESTINATION .)
  else()
    set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  endif()
endif()
