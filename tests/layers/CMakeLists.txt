# The driver may use the engine, which uses the instructions; that must not give it the instructions.
set(folders $<TARGET_PROPERTY:bankshot_driver,INCLUDE_DIRECTORIES>)
set(preprocess ${CMAKE_CXX_COMPILER} -std=c++20 -E -o /dev/null -x c++ /dev/null -I$<JOIN:${folders},$<SEMICOLON>-I>)

add_test(NAME layers.OneThatIsUsedCanBeIncluded COMMAND ${preprocess} -include engine/device.hpp COMMAND_EXPAND_LISTS)
add_test(NAME layers.OneBehindItCannot COMMAND ${preprocess} -include isa/decoder.hpp COMMAND_EXPAND_LISTS)
set_tests_properties(layers.OneBehindItCannot PROPERTIES PASS_REGULAR_EXPRESSION "isa/decoder.hpp.*(No such file|not found)")
