quoin_add_library(scene DESCRIPTION "Scene files for Quoin" PACKAGES yaml-0.1 jansson)
