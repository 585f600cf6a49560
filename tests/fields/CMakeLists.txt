# QN_FIELDS and the modules' C++ headers, with every module.
add_executable(fields_test fields.cpp ask.c in_c.c)
target_link_libraries(fields_test PRIVATE quoin-test-base quoin::state quoin::scene quoin::net
    quoin::transport quoin::lua quoin::inspect PkgConfig::quoin_jansson)
# Optimising it would take three times as long, and test nothing more.
set_source_files_properties(fields.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_test(NAME fields/fields COMMAND fields_test)

# It drives the compiler itself, so a sanitizer would add nothing.
if(NOT QUOIN_SANITIZE)
    add_test(NAME fields/misuse
        COMMAND ./test-misuse ${CMAKE_CXX_COMPILER} -I${PROJECT_SOURCE_DIR}/include
            "-I$<JOIN:$<TARGET_PROPERTY:PkgConfig::quoin_lua5.4,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_EXPAND_LISTS)
endif()
