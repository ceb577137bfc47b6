bankshot_layer(isa USES model ptx machine)
