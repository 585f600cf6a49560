# Quoin as other projects meet it: from C++, through its macros, and installed.

# A program and a shared library, each with its own copy of the same declarations.
if(TARGET quoin-state-shared)
    add_library(package_sender SHARED plugin/sender.c)
    target_link_libraries(package_sender PUBLIC quoin-state-shared)
    add_executable(package_plugin plugin/receiver.c)
    target_link_libraries(package_plugin PRIVATE package_sender PkgConfig::cmocka)
    add_test(NAME package/plugin COMMAND package_plugin)
    quoin_add_to_suite(portable package/plugin package_plugin)
endif()

add_executable(package_bare_spawn bare_spawn.c)
target_link_libraries(package_bare_spawn PRIVATE quoin::quoin)
add_test(NAME package/bare_spawn COMMAND package_bare_spawn)
quoin_add_to_suite(lto package/bare_spawn package_bare_spawn)

if(CMAKE_CROSSCOMPILING)
    return()
endif()

enable_language(CXX)
add_executable(package_cxx from_cxx.cpp)
target_link_libraries(package_cxx PRIVATE quoin-test-base)
add_test(NAME package/cxx COMMAND package_cxx)
quoin_add_to_suite(portable package/cxx package_cxx)
add_executable(package_cxx_members cxx_members.cpp)
target_link_libraries(package_cxx_members PRIVATE quoin-test-base)
add_test(NAME package/cxx_members COMMAND package_cxx_members)

# The rest drive the compiler themselves, so a sanitizer would add nothing.
if(QUOIN_SANITIZE OR QUOIN_NATIVE OR QUOIN_COVERAGE)
    return()
endif()

function(add_script_test name)
    add_test(NAME package/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-${name} ${ARGN}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(package/${name} PROPERTIES ENVIRONMENT
        "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CMAKE=${CMAKE_COMMAND};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endfunction()

add_script_test(headers)
add_script_test(misuse)
add_script_test(reflect)
add_script_test(subproject)
add_script_test(amalgamation ${PROJECT_BINARY_DIR})
add_dependencies(package_cxx quoin-amalgamation)
if(QUOIN_INSTALL)
    add_script_test(install ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
endif()
# The command needs every module.
if(TARGET quoin-cli)
    add_script_test(completion $<TARGET_FILE:quoin-cli>)
    if(QUOIN_INSTALL AND CMAKE_INSTALL_LIBDIR STREQUAL "lib")
        add_script_test(manual ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
    endif()
    add_script_test(man ${PROJECT_BINARY_DIR}/src/cli/quoin.1)
    if(QUOIN_INSTALL AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
        add_script_test(exports $<TARGET_FILE_DIR:quoin-shared>)
        add_script_test(archives ${PROJECT_BINARY_DIR})
    endif()
endif()

# The Lua tests once more, as a stock interpreter runs them through the module.
find_program(QUOIN_LUA_PROGRAM lua5.4)
if(TARGET quoin-lua-module AND QUOIN_LUA_PROGRAM)
    file(GLOB cases CONFIGURE_DEPENDS ../lua/cases_*.lua)
    add_test(NAME package/lua
        COMMAND ${QUOIN_LUA_PROGRAM} ${PROJECT_SOURCE_DIR}/tests/lua/stock.lua ${cases})
    set_tests_properties(package/lua PROPERTIES
        ENVIRONMENT LUA_CPATH_5_4=$<TARGET_FILE_DIR:quoin-lua-module>/?.so)
endif()
