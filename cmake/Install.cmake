# What is installed. The package files find the prefix from their own place, so it can be chosen
# at install time and the tree can be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(QUOIN_NATIVE)
    install(CODE [[message(FATAL_ERROR
        "This build has QUOIN_NATIVE on and may not run on another processor. Install another.")]])
endif()

# Installs both forms of a library with its pkg-config file. In the CMake package, quoin::<name> is
# the shared one and quoin::<name>-static the other.
function(quoin_install_library name library description needs packages)
    set_target_properties(${library}-static PROPERTIES EXPORT_NAME ${name}-static)
    set_target_properties(${library}-shared PROPERTIES EXPORT_NAME ${name})
    if(needs)
        # A program's own search path does not extend to the libraries that its libraries need.
        set_target_properties(${library}-shared PROPERTIES
            INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
    endif()
    install(TARGETS ${library}-static ${library}-shared EXPORT quoin)
    set_property(GLOBAL APPEND PROPERTY QUOIN_PACKAGES ${packages})

    set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
    file(RELATIVE_PATH to_headers ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    list(TRANSFORM needs APPEND " = ${PROJECT_VERSION}")
    list(JOIN needs ", " needs)
    list(JOIN packages ", " packages)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${library}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Installs the headers and the CMake package. Call it after the last library.
function(quoin_install_package)
    set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/quoin)
    get_property(packages GLOBAL PROPERTY QUOIN_PACKAGES)
    configure_file(cmake/quoin-config.cmake.in quoin-config.cmake @ONLY)
    write_basic_package_version_file(quoin-config-version.cmake COMPATIBILITY SameMajorVersion)

    install(DIRECTORY include/quoin TYPE INCLUDE)
    install(EXPORT quoin NAMESPACE quoin:: FILE quoin-targets.cmake DESTINATION ${folder})
    install(FILES
        ${PROJECT_BINARY_DIR}/quoin-config.cmake
        ${PROJECT_BINARY_DIR}/quoin-config-version.cmake
        DESTINATION ${folder})
    install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/quoin)
endfunction()
