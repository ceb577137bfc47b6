find_library(BANKSHOT_ZSTD libzstd.a REQUIRED)
find_library(BANKSHOT_LZ4 liblz4.a REQUIRED)

bankshot_layer(binary USES model ptx)
target_link_libraries(bankshot_binary PRIVATE ${BANKSHOT_ZSTD} ${BANKSHOT_LZ4})
