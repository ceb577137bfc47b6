bankshot_layer(costs USES model ptx binary lowering analysis timing)
