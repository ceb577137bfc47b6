bankshot_layer(values USES model ptx machine analysis)
