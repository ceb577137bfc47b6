bankshot_layer(checks USES model machine analysis)
