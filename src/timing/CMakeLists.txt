bankshot_layer(timing USES model ptx binary lowering analysis)
