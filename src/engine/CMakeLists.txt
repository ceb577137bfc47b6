bankshot_layer(engine USES model ptx binary machine isa analysis)
