bankshot_layer(machine USES model)
target_link_libraries(bankshot_machine PUBLIC Threads::Threads)
# Loops over lanes need the vectoriser. A GPU never fuses a multiply and an add unless told to, and sets no errno.
target_compile_options(bankshot_machine PUBLIC -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing
                       $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-ftree-vectorize>)
