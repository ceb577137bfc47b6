bankshot_layer(toolchain USES model)
