bankshot_layer(runner USES model toolchain binary report)
