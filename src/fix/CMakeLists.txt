bankshot_layer(fix USES binary)
