# What is installed. The package files find the prefix from their own place, so it can be chosen
# at install time and the tree can be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# As install, but a project that holds Quoin's tree installs none of it unless it asks.
function(quoin_install)
    if(QUOIN_INSTALL)
        install(${ARGV})
    endif()
endfunction()

if(QUOIN_NATIVE)
    quoin_install(CODE [[message(FATAL_ERROR
        "This build has QUOIN_NATIVE on and may not run on another processor. Install another.")]])
endif()

# Installs each kind of a library with its pkg-config file. In the CMake package, quoin::<name> is
# the shared one and quoin::<name>-static the other, unless the platform has only that.
function(quoin_install_library name library description needs packages)
    list(TRANSFORM QUOIN_KINDS PREPEND ${library}- OUTPUT_VARIABLE targets)
    list(GET targets -1 default)
    set_target_properties(${library}-static PROPERTIES EXPORT_NAME ${name}-static)
    set_target_properties(${default} PROPERTIES EXPORT_NAME ${name})
    if(needs AND TARGET ${library}-shared)
        # A program's own search path does not extend to the libraries that its libraries need.
        set_target_properties(${library}-shared PROPERTIES
            INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
    endif()
    quoin_install(TARGETS ${targets} EXPORT quoin)
    set_property(GLOBAL APPEND PROPERTY QUOIN_PACKAGES ${packages})

    set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
    file(RELATIVE_PATH to_headers ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    list(TRANSFORM needs APPEND " = ${PROJECT_VERSION}")
    list(JOIN needs ", " needs)
    list(JOIN packages ", " packages)
    string(REPLACE ">=" " >= " packages "${packages}")
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${library}.pc @ONLY)
    quoin_install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Installs the headers and the CMake package. Call it after the last library.
function(quoin_install_package)
    set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/quoin)
    get_property(packages GLOBAL PROPERTY QUOIN_PACKAGES)
    configure_file(cmake/quoin-config.cmake.in quoin-config.cmake @ONLY)
    write_basic_package_version_file(quoin-config-version.cmake COMPATIBILITY SameMajorVersion)

    quoin_install(DIRECTORY include/quoin TYPE INCLUDE)
    quoin_install(EXPORT quoin NAMESPACE quoin:: FILE quoin-targets.cmake DESTINATION ${folder})
    quoin_install(FILES
        ${PROJECT_BINARY_DIR}/quoin-config.cmake
        ${PROJECT_BINARY_DIR}/quoin-config-version.cmake
        DESTINATION ${folder})
    quoin_install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/quoin)
endfunction()
