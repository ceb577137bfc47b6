bankshot_layer(analysis USES model)
