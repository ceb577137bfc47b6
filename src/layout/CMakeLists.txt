bankshot_layer(layout USES model binary source)
