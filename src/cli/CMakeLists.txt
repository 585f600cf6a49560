quoin_add_command(quoin::inspect quoin::lua quoin::scene quoin::transport quoin::state Threads::Threads)

find_package(PkgConfig REQUIRED)
pkg_check_modules(quoin_libedit REQUIRED IMPORTED_TARGET libedit>=3.1)
target_link_libraries(quoin-cli PRIVATE PkgConfig::quoin_libedit PkgConfig::quoin_libxxhash)

file(GLOB scripts CONFIGURE_DEPENDS lua/*.lua)
add_custom_command(OUTPUT embedded_text.c
    COMMAND ${CMAKE_COMMAND} "-DFILES=${scripts}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS ${scripts} embed.cmake
    VERBATIM)
target_sources(quoin-cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_text.c)

quoin_install(FILES completion.bash RENAME quoin
    DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions)

# The man page is made by running the command, which a sanitizer's runtime may not allow here.
if(NOT CMAKE_CROSSCOMPILING AND NOT QUOIN_SANITIZE)
    add_custom_command(OUTPUT quoin.1
        COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:quoin-cli> -P ${CMAKE_CURRENT_SOURCE_DIR}/man.cmake
        DEPENDS quoin-cli man.cmake quoin.1.in
        VERBATIM)
    add_custom_target(quoin-man ALL DEPENDS quoin.1)
    add_dependencies(quoin-products quoin-man)
    quoin_install(FILES ${CMAKE_CURRENT_BINARY_DIR}/quoin.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
