bankshot_layer(lowering USES model ptx binary toolchain)
