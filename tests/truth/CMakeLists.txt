find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(compare_with_h100 name)
  add_test(NAME truth.${name}
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/compare.py $<TARGET_FILE:bankshot> ${ARGN})
  set_tests_properties(truth.${name} PROPERTIES ENVIRONMENT BANKSHOT_CACHE=${PROJECT_BINARY_DIR}/test-cache)
  if(name MATCHES Full)
    set_tests_properties(truth.${name} PROPERTIES LABELS full)
  endif()
endfunction()

compare_with_h100(Programs --runs "^(?!.* [0-9]{4})")
compare_with_h100(Patterns --patterns)
compare_with_h100(RandomKernels --random 3 --count 50)
compare_with_h100(FullPrograms --runs " [0-9]{4}")
compare_with_h100(FullRandomKernels --random 3)
