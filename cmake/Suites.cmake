# A suite is the part of the tests that one kind of build has a reason to run. Its name is a label of
# its tests, and the target quoin-<suite>-tests builds just those.
#
#   portable  what tools/portability runs on every platform
#   threaded  what may start a thread, since ThreadSanitizer has nothing to find in the rest
#   lto       a few programs that use the core in different ways, since each optimises it anew
foreach(suite portable threaded lto)
    add_custom_target(quoin-${suite}-tests)
endforeach()

function(quoin_add_to_suite suite test target)
    add_dependencies(quoin-${suite}-tests ${target})
    set_property(TEST ${test} APPEND PROPERTY LABELS ${suite})
endfunction()

# quoin_add_if_threaded(<test> <target> <source>...)
#
# A world starts threads only if it is given `threads`, so the sources tell which tests can, and no
# list has to be kept in step with them.
function(quoin_add_if_threaded test target)
    foreach(source IN LISTS ARGN)
        file(STRINGS ${source} mentions REGEX "threads|pthread_|qn_thread_" LIMIT_COUNT 1)
        if(mentions)
            quoin_add_to_suite(threaded ${test} ${target})
            return()
        endif()
    endforeach()
endfunction()
