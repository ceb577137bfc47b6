bankshot_layer(engine USES isa binary analysis)
