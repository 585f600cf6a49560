quoin_add_library(scene DESCRIPTION "Scene files for Quoin" FOLDERS . ../file
    PACKAGES yaml-0.1 jansson)
quoin_install(FILES ${PROJECT_SOURCE_DIR}/schema/scene.schema.json
    DESTINATION ${CMAKE_INSTALL_DATADIR}/quoin)
