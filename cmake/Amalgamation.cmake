# The target quoin-amalgamation writes the core as amalgamation/quoin.h and quoin.c. With
# QUOIN_AMALGAMATED, the core's libraries are built from those, so every test runs against them.
function(quoin_add_amalgamation)
    set(folder ${PROJECT_BINARY_DIR}/amalgamation)
    get_target_property(sources quoin-objects SOURCES)
    file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/include/*.h ${PROJECT_SOURCE_DIR}/src/*.h)
    add_custom_command(OUTPUT ${folder}/quoin.c ${folder}/quoin.h
        COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
        COMMAND awk -v out=${folder} -v root=${PROJECT_SOURCE_DIR} -f tools/amalgamate.awk ${sources}
        DEPENDS tools/amalgamate.awk ${sources} ${headers}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        VERBATIM)
    add_custom_target(quoin-amalgamation DEPENDS ${folder}/quoin.c)
    if(QUOIN_AMALGAMATED)
        set_target_properties(quoin-objects PROPERTIES SOURCES ${folder}/quoin.c)
        add_dependencies(quoin-objects quoin-amalgamation)
    endif()
endfunction()
