bankshot_layer(values USES model machine analysis)
