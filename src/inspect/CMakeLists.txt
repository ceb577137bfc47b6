bankshot_layer(inspect USES model ptx machine analysis values)
