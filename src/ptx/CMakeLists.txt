bankshot_layer(ptx USES model)
