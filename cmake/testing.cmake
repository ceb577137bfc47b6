find_package(GTest REQUIRED)
include(GoogleTest)

# bankshot_tests(NAME library...): the test program NAME_tests, from every *_test.cpp in the current folder.
function(bankshot_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${name}_tests PRIVATE BANKSHOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Test code spends its time in the libraries, and compiles in half the time unoptimised.
  target_compile_options(${name}_tests PRIVATE ${BANKSHOT_WARNINGS} -O0)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX ${name}.
                       TEST_FILTER "-*Full*")
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX ${name}.
                       TEST_FILTER "*Full*" PROPERTIES LABELS full)
endfunction()
