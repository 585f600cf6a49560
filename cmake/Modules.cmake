# Which modules are built. On its own Quoin builds every module, less those that need one that is
# turned off. In another project it builds those that are turned on, and what they need.

# quoin_declare_module(<folder> <help> [NEEDS <folder>...])
#
# Gives src/<folder> the option QUOIN_<FOLDER>. Declare a module after those that it needs.
function(quoin_declare_module folder help)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "NEEDS")
    string(TOUPPER QUOIN_${folder} option)
    option(${option} "${help}" ${PROJECT_IS_TOP_LEVEL})

    set(closure ${folder})
    foreach(need IN LISTS arg_NEEDS)
        list(APPEND closure ${quoin_closure_of_${need}})
    endforeach()
    set(quoin_closure_of_${folder} ${closure} PARENT_SCOPE)
    set(quoin_modules ${quoin_modules} ${folder} PARENT_SCOPE)

    set(wanted ${${option}})
    foreach(need IN LISTS arg_NEEDS)
        if(PROJECT_IS_TOP_LEVEL AND NOT need IN_LIST quoin_chosen_modules)
            set(wanted OFF)
        endif()
    endforeach()
    if(wanted)
        set(quoin_chosen_modules ${quoin_chosen_modules} ${closure} PARENT_SCOPE)
    endif()
endfunction()

function(quoin_add_modules)
    foreach(folder IN LISTS quoin_modules)
        if(folder IN_LIST quoin_chosen_modules)
            add_subdirectory(src/${folder})
        else()
            set_property(GLOBAL APPEND PROPERTY QUOIN_ABSENT_MODULES ${folder})
        endif()
    endforeach()
endfunction()
