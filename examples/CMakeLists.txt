add_custom_target(quoin-examples)

# add_example(<folder> NEEDS <module>... PRINTS <regex> [ARGUMENTS <argument>...])
#
# Builds the folder into examples/<folder>. Its test runs it from the folder, and passes if it exits
# with status 0 having printed a line that matches.
function(add_example name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PRINTS" "NEEDS;ARGUMENTS")
    list(TRANSFORM arg_NEEDS PREPEND quoin::)
    foreach(library IN LISTS arg_NEEDS)
        if(NOT TARGET ${library})
            return()
        endif()
    endforeach()

    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    add_executable(example-${name} ${sources})
    target_link_libraries(example-${name} PRIVATE ${arg_NEEDS} m)
    set_target_properties(example-${name} PROPERTIES
        OUTPUT_NAME ${name}
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(quoin-examples example-${name})

    # PASS_REGULAR_EXPRESSION would ignore the exit status, and with it a sanitizer's finding.
    add_test(NAME examples/${name}
        COMMAND sh -c [[output=$("$@") && echo "$output" && echo "$output" | grep -qE "$0"]]
            ${arg_PRINTS} $<TARGET_FILE:example-${name}> ${arg_ARGUMENTS}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${name})
endfunction()

add_example(swarm NEEDS scene ARGUMENTS swarm.yaml PRINTS "^ *100000 .* Position Velocity$")
