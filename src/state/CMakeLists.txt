quoin_add_library(state DESCRIPTION "Diffs, snapshots and checkpoints for Quoin"
    PACKAGES libxxhash>=0.8.0 libzstd>=1.4.0)
