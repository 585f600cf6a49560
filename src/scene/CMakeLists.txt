quoin_add_library(scene DESCRIPTION "Scene files for Quoin" FOLDERS . ../file
    PACKAGES yaml-0.1 jansson)
