bankshot_layer(engine USES model ptx binary lowering machine isa analysis checks values inspect timing costs)
