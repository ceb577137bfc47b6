bankshot_layer(isa USES ptx machine)
# Results must have the GPU's bits, so nothing is fused unasked. Nobody reads errno or the exception flags, and keeping
# them exact would stop loops over the lanes from vectorising.
target_compile_options(bankshot_isa PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
