quoin_add_library(transport DESCRIPTION "Replication over encrypted UDP for Quoin" NEEDS net
    PACKAGES openssl>=3.0.0)
