quoin_add_library(net DESCRIPTION "Replication for Quoin" NEEDS state)
