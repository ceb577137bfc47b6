bankshot_layer(isa USES ptx machine)
