bankshot_tests(repair bankshot_repair bankshot_source bankshot_layout end_to_end)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(slice "NoPatchIsWrong;0;24" "FullNoPatchIsWrong;100;100")
  list(POP_FRONT slice name seed kernels)
  add_test(NAME repair.Generated.${name}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/check.py $<TARGET_FILE:bankshot>
                   --seed ${seed} --kernels ${kernels})
  set_tests_properties(repair.Generated.${name} PROPERTIES ENVIRONMENT BANKSHOT_CACHE=${PROJECT_BINARY_DIR}/test-cache)
endforeach()
set_tests_properties(repair.Generated.FullNoPatchIsWrong PROPERTIES LABELS full)
