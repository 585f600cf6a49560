find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Tests include "support/..." from this folder and private headers such as "base/heap.h" from src.
add_library(quoin-test-base INTERFACE)
target_include_directories(quoin-test-base INTERFACE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(quoin-test-base INTERFACE quoin::quoin PkgConfig::cmocka Threads::Threads m)
target_compile_definitions(quoin-test-base INTERFACE QUOIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(QUOIN_SANITIZE MATCHES thread)
    target_compile_definitions(quoin-test-base INTERFACE QUOIN_THREAD_SANITIZER)
endif()

# Builds the files that are not tests into a library for the tests beside them.
function(add_helpers target folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "/test_[^/]*$")
    if(sources)
        add_library(${target} STATIC ${sources})
        target_link_libraries(${target} PUBLIC ${ARGN})
    else()
        add_library(${target} INTERFACE)
        target_link_libraries(${target} INTERFACE ${ARGN})
    endif()
endfunction()

add_helpers(quoin-test-support support quoin-test-base)

# What tools/portability runs on every platform.
set(portable_folders base type storage world query schedule model state net)
add_custom_target(quoin-portable-tests)
function(mark_portable test target)
    add_dependencies(quoin-portable-tests ${target})
    set_tests_properties(${test} PROPERTIES LABELS portable)
endfunction()

# <folder>/test_<name>.c becomes the target <folder>_test_<name> and the test <folder>/<name>.
# A folder that is named after a module links that module, and is left out when the module is off.
function(add_test_folder folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/test_*.c)
    get_property(absent_modules GLOBAL PROPERTY QUOIN_ABSENT_MODULES)
    if(folder IN_LIST absent_modules OR (folder STREQUAL "arena" AND NOT TARGET arena-game))
        return()
    endif()
    add_helpers(${folder}_helpers ${folder} quoin-test-support $<TARGET_NAME_IF_EXISTS:quoin::${folder}>)
    # Replication is tested with scenes that reload, and the command with a client of its server.
    if(folder STREQUAL "net" AND TARGET quoin::scene)
        target_link_libraries(net_helpers PUBLIC quoin::scene)
    elseif(folder STREQUAL "net")
        list(FILTER sources EXCLUDE REGEX "test_simulation")
    elseif(folder STREQUAL "query" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "i686")
        # Its interpreter needs 128-bit integers.
        list(FILTER sources EXCLUDE REGEX "test_update_random")
    elseif(folder STREQUAL "cli")
        target_link_libraries(cli_helpers PUBLIC quoin::transport)
    elseif(folder STREQUAL "state")
        target_link_libraries(state_helpers PUBLIC PkgConfig::quoin_libxxhash)
    elseif(folder STREQUAL "inspect")
        target_link_libraries(inspect_helpers PUBLIC PkgConfig::quoin_jansson)
    elseif(folder STREQUAL "arena")
        target_link_libraries(arena_helpers INTERFACE arena-game)
    elseif(folder STREQUAL "transport")
        target_link_libraries(transport_helpers INTERFACE PkgConfig::quoin_libenet)
    endif()
    foreach(source IN LISTS sources)
        get_filename_component(stem ${source} NAME_WE)
        string(REGEX REPLACE "^test_" "${folder}/" name ${stem})
        add_executable(${folder}_${stem} ${source})
        target_link_libraries(${folder}_${stem} PRIVATE ${folder}_helpers)
        add_test(NAME ${name} COMMAND ${folder}_${stem})
        if(folder IN_LIST portable_folders)
            mark_portable(${name} ${folder}_${stem})
        elseif(folder STREQUAL "cli")
            add_dependencies(${folder}_${stem} quoin-cli)
            set_tests_properties(${name} PROPERTIES ENVIRONMENT QUOIN_COMMAND=$<TARGET_FILE:quoin-cli>)
        endif()
    endforeach()
endfunction()

# The command's target is quoin-cli.
if(TARGET quoin-cli)
    target_compile_definitions(quoin-test-base INTERFACE QUOIN_COMMAND="$<TARGET_FILE:quoin-cli>")
endif()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders fuzz limits)
foreach(folder IN LISTS folders)
    add_test_folder(${folder})
endforeach()

if(TARGET quoin::state AND TARGET quoin::scene)
    target_link_libraries(state_test_diff_model PRIVATE quoin::scene)
    target_compile_definitions(state_test_diff_model PRIVATE WITH_SCENES)
endif()

if(TARGET quoin-cli)
    add_test(NAME schema/scene COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/schema/test-schema
        ${PROJECT_SOURCE_DIR} $<TARGET_FILE:quoin-cli>)
    set_tests_properties(schema/scene PROPERTIES SKIP_RETURN_CODE 77)
endif()

# The page is the same in every build, and a browser is slow to start.
if(TARGET quoin-cli AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT QUOIN_SANITIZE)
    add_test(NAME browser/page COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/browser/run $<TARGET_FILE:quoin-cli>)
    set_tests_properties(browser/page PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2)
endif()

if(TARGET quoin::inspect)
    add_subdirectory(fuzz)
endif()
# These start no threads, and would be slow.
if(NOT QUOIN_SANITIZE MATCHES thread)
    add_subdirectory(limits)
endif()
add_subdirectory(docs)
add_subdirectory(package)
