add_custom_target(quoin-examples)

# add_example(<folder> NEEDS <module>... [PRINTS <regex>] [ARGUMENTS <argument>...])
#
# Builds the folder into examples/<folder>. Its test runs it from the folder, and passes if it exits
# with status 0 having printed a line that matches, or without PRINTS just what output.txt holds.
function(add_example name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PRINTS" "NEEDS;ARGUMENTS")
    list(TRANSFORM arg_NEEDS PREPEND quoin::)
    foreach(library IN LISTS arg_NEEDS)
        if(NOT TARGET ${library})
            return()
        endif()
    endforeach()

    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c ${name}/*.cpp)
    add_executable(example-${name} ${sources})
    target_link_libraries(example-${name} PRIVATE ${arg_NEEDS} m)
    set_target_properties(example-${name} PROPERTIES
        OUTPUT_NAME ${name}
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(quoin-examples example-${name})

    # PASS_REGULAR_EXPRESSION would ignore the exit status, and with it a sanitizer's finding.
    if(DEFINED arg_PRINTS)
        set(check [[output=$("$@") && echo "$output" && echo "$output" | grep -qE "$0"]] ${arg_PRINTS})
    else()
        set(check [[output=$("$@") && echo "$output" | diff "$0" -]] output.txt)
    endif()
    add_test(NAME examples/${name}
        COMMAND sh -c ${check} $<TARGET_FILE:example-${name}> ${arg_ARGUMENTS}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${name})
    quoin_add_if_threaded(examples/${name} example-${name} ${sources})
endfunction()

add_example(swarm NEEDS scene ARGUMENTS swarm.yaml PRINTS "^ *100000 .* Position Velocity$")
add_example(keyed_list NEEDS quoin)
add_example(transforms NEEDS quoin)
add_example(undo NEEDS quoin)
add_example(rollback NEEDS state)
add_example(replay NEEDS state)
quoin_add_to_suite(lto examples/transforms example-transforms)

# C++ is slow to compile, and tests/fields is what the sanitizers run.
if(NOT CMAKE_CROSSCOMPILING AND NOT QUOIN_SANITIZE)
    enable_language(CXX)
    add_example(delve NEEDS scene state ARGUMENTS ddssddddd ksddduu l sdddwwpww wsaawwwdddddsssd)
    if(TARGET example-delve)
        set_tests_properties(examples/delve PROPERTIES
            ENVIRONMENT DELVE_SAVE=${CMAKE_CURRENT_BINARY_DIR}/delve.qns)
    endif()
endif()

# The host and its game share one copy of Quoin, which must stay loaded when a game is closed.
if(UNIX AND TARGET quoin-shared)
    add_library(quoin::quoin-shared ALIAS quoin-shared)
    add_example(reload NEEDS quoin-shared
        ARGUMENTS $<TARGET_FILE:example-game-1> $<TARGET_FILE:example-game-2>)
    target_link_libraries(example-reload PRIVATE ${CMAKE_DL_LIBS})
    foreach(build 1 2)
        add_library(example-game-${build} MODULE reload/game/game.c)
        target_link_libraries(example-game-${build} PRIVATE quoin-shared)
        set_target_properties(example-game-${build} PROPERTIES
            OUTPUT_NAME game-${build}
            LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        add_dependencies(example-reload example-game-${build})
    endforeach()
    target_compile_definitions(example-game-2 PRIVATE WITH_FUEL)
endif()

if(TARGET quoin::lua AND TARGET quoin::inspect AND UNIX)
    add_subdirectory(arena)
endif()

if(TARGET quoin-cli)
    add_test(NAME examples/fireworks
        COMMAND sh -c [[output=$("$@") && echo "$output" | grep -q "the sky is dark"]] sh
            $<TARGET_FILE:quoin-cli> run show.yaml show.lua --steps 240
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/fireworks)
    add_test(NAME examples/galaxy
        COMMAND quoin-cli run galaxy.yaml galaxy.lua --steps 2 --inspect 0
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/galaxy)
endif()
