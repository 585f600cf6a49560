quoin_add_library(state DESCRIPTION "Diffs, snapshots and checkpoints for Quoin" FOLDERS . ../file
    PACKAGES libxxhash libzstd)
