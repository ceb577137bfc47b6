bankshot_layer(machine USES model)
target_link_libraries(bankshot_machine PUBLIC Threads::Threads)

# Results must have the GPU's bits, so nothing is fused unasked. Nobody reads errno or the exception flags, and keeping
# them exact would stop loops over the lanes from vectorising. What is left of such a loop is two to four turns.
set(lane_loops -ftree-vectorize -fpeel-loops --param=max-completely-peel-times=4)
target_compile_options(bankshot_machine PUBLIC -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing
                       "$<$<CXX_COMPILER_ID:GNU>:${lane_loops}>")
