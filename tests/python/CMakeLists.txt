if(NOT BANKSHOT_BUILD_PYTHON)
  return()
endif()

# A module in which any test was skipped, and none failed, shows as skipped.
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module ${modules})
  cmake_path(GET module STEM name)
  add_test(NAME python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -p no:cacheprovider -q -rs ${module})
  set_tests_properties(python.${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;BANKSHOT_CACHE=${PROJECT_BINARY_DIR}/test-cache"
    SKIP_REGULAR_EXPRESSION "\n([0-9]+ passed, )?[0-9]+ skipped(, [0-9]+ warnings?)? in ")
endforeach()
set_tests_properties(python.test_frameworks_full PROPERTIES LABELS full)
