quoin_add_library(transport DESCRIPTION "Replication over UDP for Quoin" NEEDS net
    PACKAGES libenet>=1.3.14)
