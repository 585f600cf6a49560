quoin_add_library(inspect DESCRIPTION "A web inspector for Quoin" NEEDS scene net
    PACKAGES libmicrohttpd>=0.9.73 jansson>=2.11)

file(GLOB page CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page.c
    COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS ${page} embed.cmake
    VERBATIM)
target_sources(quoin-inspect-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.c)
