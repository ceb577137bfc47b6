# What needs no device: argument checks, schedules and plans.
bankshot_tests(kernels bankshot_kernels_internals)
add_test(NAME kernels.header_is_c99
         COMMAND ${CMAKE_CXX_COMPILER} -x c -std=c99 -pedantic-errors -fsyntax-only -include bankshot/bankshot.h
                 -I${PROJECT_SOURCE_DIR}/include /dev/null)

# One program, run twice: on a GPU if there is one, and under the analyser, which also looks for races and conflicts.
file(GLOB sources CONFIGURE_DEPENDS device/*.cpp)
add_executable(kernel_device_tests ${sources})
target_link_libraries(kernel_device_tests PRIVATE bankshot_kernels_internals GTest::gtest_main Threads::Threads)
target_compile_options(kernel_device_tests PRIVATE ${BANKSHOT_WARNINGS} -O1)
gtest_discover_tests(kernel_device_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX kernels.gpu. TEST_FILTER "-*Full*")
gtest_discover_tests(kernel_device_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX kernels.gpu. TEST_FILTER "*Full*"
                     PROPERTIES LABELS full)

set(filter_gemm "-Add.*:Transpose.*:*Full*")
set(filter_add_and_transpose "Add.*:Transpose.*")
foreach(part gemm add_and_transpose)
  add_test(NAME kernels.analysed.${part}
           COMMAND bankshot run --fail-on bank-conflict $<TARGET_FILE:kernel_device_tests> --
                   --gtest_filter=${filter_${part}})
  set_tests_properties(kernels.analysed.${part} PROPERTIES FAIL_REGULAR_EXPRESSION "SKIPPED;Running 0 tests")
endforeach()
