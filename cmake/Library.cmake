# How a library or the command joins the build.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# All that is installed, without the tests and examples.
add_custom_target(quoin-products)

set(QUOIN_KINDS static)
get_property(has_shared_libraries GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
if(QUOIN_INSTALL AND has_shared_libraries)
    list(APPEND QUOIN_KINDS shared)
endif()

# The support layer is no library of its own. A module's archive holds the objects of src/sdk, and
# finds src/base in the core's. A shared library takes a hidden copy of what it uses of both, which
# is safe because neither has global state.
function(quoin_add_support)
    foreach(folder base sdk)
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.c)
        add_library(quoin-${folder}-copy OBJECT EXCLUDE_FROM_ALL ${sources})
        set_target_properties(quoin-${folder}-copy PROPERTIES
            POSITION_INDEPENDENT_CODE ON
            C_VISIBILITY_PRESET hidden)
        target_include_directories(quoin-${folder}-copy PRIVATE
            ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    endforeach()
    add_library(quoin-support STATIC EXCLUDE_FROM_ALL
        $<TARGET_OBJECTS:quoin-base-copy> $<TARGET_OBJECTS:quoin-sdk-copy>)
endfunction()

# quoin_add_library(<name> DESCRIPTION <text> [FOLDERS <folder>...] [NEEDS <name>...]
#                   [PACKAGES <pkg-config name>>=<least version>...])
#
# Compiles the C files of FOLDERS (by default the calling folder) and below once, into a library of each of
# QUOIN_KINDS. A module always links the core; NEEDS names further modules, and PACKAGES system
# libraries. In this tree, quoin::<name> is the static library. For example:
#
#     quoin_add_library(scene DESCRIPTION "Scene files for Quoin" PACKAGES libfyaml>=0.7.12)
function(quoin_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "DESCRIPTION" "FOLDERS;NEEDS;PACKAGES")
    if(arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "quoin_add_library: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
    endif()
    if(name STREQUAL "quoin")
        set(library quoin)
    else()
        set(library quoin-${name})
        list(TRANSFORM arg_NEEDS PREPEND quoin-)
        list(PREPEND arg_NEEDS quoin)
    endif()
    if(NOT arg_FOLDERS)
        set(arg_FOLDERS ${CMAKE_CURRENT_SOURCE_DIR})
    endif()
    list(TRANSFORM arg_FOLDERS APPEND /*.c)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})

    set(system_libraries Threads::Threads $<$<BOOL:${UNIX}>:m>)
    foreach(package IN LISTS arg_PACKAGES)
        if(NOT package MATCHES ">=")
            message(FATAL_ERROR "quoin_add_library: state the least version of ${package}")
        endif()
        find_package(PkgConfig REQUIRED)
        string(REGEX REPLACE ">=.*" "" package_name ${package})
        pkg_check_modules(quoin_${package_name} REQUIRED IMPORTED_TARGET GLOBAL ${package})
        list(APPEND system_libraries PkgConfig::quoin_${package_name})
    endforeach()

    add_library(${library}-objects OBJECT ${sources})
    set_target_properties(${library}-objects PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        C_VISIBILITY_PRESET hidden)
    target_compile_definitions(${library}-objects PRIVATE QN_BUILD_SHARED)
    target_include_directories(${library}-objects PRIVATE
        ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${library}-objects PRIVATE ${system_libraries})

    foreach(kind IN LISTS QUOIN_KINDS)
        string(TOUPPER ${kind} type)
        add_library(${library}-${kind} ${type} $<TARGET_OBJECTS:${library}-objects>)
        add_dependencies(quoin-products ${library}-${kind})
        list(TRANSFORM arg_NEEDS APPEND -${kind} OUTPUT_VARIABLE needed)
        target_link_libraries(${library}-${kind} PUBLIC ${needed} PRIVATE ${system_libraries})
        target_compile_features(${library}-${kind} INTERFACE c_std_11)
        target_include_directories(${library}-${kind} INTERFACE
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
        # The typed macros need a standard preprocessor, which MSVC's C++ lacks by default.
        target_compile_options(${library}-${kind} INTERFACE $<$<C_COMPILER_ID:MSVC>:/Zc:preprocessor>)
        set_target_properties(${library}-${kind} PROPERTIES
            OUTPUT_NAME ${library}
            SOVERSION ${QUOIN_ABI_VERSION})
    endforeach()
    if(NOT name STREQUAL "quoin")
        target_sources(${library}-static PRIVATE $<TARGET_OBJECTS:quoin-sdk-copy>)
        if(TARGET ${library}-shared)
            target_link_libraries(${library}-shared PRIVATE $<BUILD_INTERFACE:quoin-support>)
        endif()
    endif()
    if(MSVC)
        # A DLL's import library takes the plain name.
        set_target_properties(${library}-static PROPERTIES OUTPUT_NAME ${library}-static)
    endif()
    if(TARGET ${library}-shared AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT QUOIN_SANITIZE)
        # Tests link the static libraries, so only this finds a function that is not exported.
        target_link_options(${library}-shared PRIVATE LINKER:--no-undefined)
    endif()

    add_library(quoin::${name} ALIAS ${library}-static)
    add_library(quoin::${name}-static ALIAS ${library}-static)
    set_property(GLOBAL APPEND PROPERTY QUOIN_LIBRARIES quoin::${name})
    quoin_install_library(${name} ${library} "${arg_DESCRIPTION}" "${arg_NEEDS}" "${arg_PACKAGES}")
endfunction()

# quoin_add_command(<library>...)
#
# Compiles the C files of the calling folder into the target quoin-cli, the `quoin` command.
function(quoin_add_command)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    add_executable(quoin-cli ${sources})
    set_target_properties(quoin-cli PROPERTIES OUTPUT_NAME quoin)
    target_include_directories(quoin-cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(quoin-cli PRIVATE ${ARGN})
    add_dependencies(quoin-products quoin-cli)
    quoin_install(TARGETS quoin-cli)
endfunction()
