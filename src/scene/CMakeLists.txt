quoin_add_library(scene DESCRIPTION "Scene files for Quoin"
    PACKAGES libfyaml>=0.7.12 jansson>=2.11 libxxhash>=0.8.0)
# On Linux iconv is a part of the C library, but on macOS and Windows it is not.
find_package(Iconv REQUIRED)
if(NOT Iconv_IS_BUILT_IN)
    target_link_libraries(quoin-scene-objects PRIVATE Iconv::Iconv)
    foreach(kind IN LISTS QUOIN_KINDS)
        target_link_libraries(quoin-scene-${kind} PRIVATE ${Iconv_LIBRARIES})
    endforeach()
endif()
quoin_install(FILES ${PROJECT_SOURCE_DIR}/schema/scene.schema.json
    DESTINATION ${CMAKE_INSTALL_DATADIR}/quoin)
