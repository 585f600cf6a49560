quoin_add_command(quoin::inspect quoin::lua quoin::scene quoin::transport quoin::state Threads::Threads)

find_package(PkgConfig REQUIRED)
pkg_check_modules(quoin_libedit REQUIRED IMPORTED_TARGET libedit)
target_link_libraries(quoin-cli PRIVATE PkgConfig::quoin_libedit)
