# Another project, which uses Quoin as installed or from the tree at QUOIN_SOURCE.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)
enable_testing()

function(add_consumer name source library)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${library})
    add_test(NAME ${name} COMMAND ${name})
endfunction()

if(QUOIN_SOURCE)
    add_subdirectory(${QUOIN_SOURCE} quoin EXCLUDE_FROM_ALL)
else()
    find_package(quoin 0.1 REQUIRED COMPONENTS quoin OPTIONAL_COMPONENTS scene)
endif()

add_consumer(core core.c quoin::quoin)
add_consumer(core-static core.c quoin::quoin-static)
if(quoin_scene_FOUND)
    add_consumer(scene scene.c quoin::scene)
    add_consumer(scene-static scene.c quoin::scene-static)
endif()
