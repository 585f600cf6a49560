# What CPack makes of the installed files: a tarball that runs from any folder, and a .deb.
set(CPACK_PACKAGE_CONTACT "The Quoin authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
string(TOLOWER quoin-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}
    CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Naming the component keeps CPack from overwriting the manifest of a real installation.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} quoin Unspecified /)

set(CPACK_GENERATOR TGZ)
find_program(QUOIN_SHLIBDEPS dpkg-shlibdeps)
if(QUOIN_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The libraries with their headers, the quoin command and the Lua 5.4 module.")
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
file(CONFIGURE OUTPUT debian/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/triggers)
# pkg-config wants a module's own libraries described even to give its compiler flags.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "lua5.4, libfyaml-dev, libjansson-dev, \
liblua5.4-dev, libmicrohttpd-dev, libssl-dev, libxxhash-dev, libzstd-dev")
include(CPack)
