quoin_add_library(lua DESCRIPTION "Lua 5.4 scripts for Quoin" NEEDS state scene net transport
    PACKAGES lua5.4>=5.4.4)
# Each access to a view makes three or four short calls into Lua.
target_compile_options(quoin-lua-objects PRIVATE $<$<PLATFORM_ID:Linux>:-fno-plt>)
# A host calls Lua too.
target_link_libraries(quoin-lua-static INTERFACE $<BUILD_INTERFACE:PkgConfig::quoin_lua5.4>)

# The module for `require "quoin"`. It holds the other libraries, and leaves out Lua itself:
# an interpreter that met a second copy of that would break.
set(QUOIN_LUA_MODULE_DIR ${CMAKE_INSTALL_LIBDIR}/lua/5.4 CACHE STRING "Where quoin.so is installed")
add_library(quoin-lua-module MODULE $<TARGET_OBJECTS:quoin-lua-objects>)
target_link_libraries(quoin-lua-module PRIVATE quoin::state quoin::scene quoin::transport)
target_link_options(quoin-lua-module PRIVATE
    $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>
    $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)
set_target_properties(quoin-lua-module PROPERTIES
    PREFIX "" OUTPUT_NAME quoin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lua/5.4)
add_dependencies(quoin-products quoin-lua-module)
quoin_install(TARGETS quoin-lua-module DESTINATION ${QUOIN_LUA_MODULE_DIR})
quoin_install(FILES quoin.lua DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/quoin/annotations)

if(QUOIN_SANITIZE MATCHES thread)
    target_sources(quoin-lua-static INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cmake/tsan_longjmp.c>)
endif()
