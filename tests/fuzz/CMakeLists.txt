# Only scripts/fuzz builds these, with clang and the sanitizers.
foreach(reader ptx fatbin cubin)
  add_executable(${reader}_fuzzer EXCLUDE_FROM_ALL ${reader}_fuzzer.cpp fuzzer.cpp)
  target_include_directories(${reader}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${reader}_fuzzer PRIVATE bankshot_lowering bankshot_binary bankshot_ptx bankshot_model)
  target_link_options(${reader}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()
