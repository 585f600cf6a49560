# The C++ API. It is slow to compile, so the builds share the matrix out among them:
#
#   release  g++ as C++17, optimised so that the inlined halves are tested; clang++ as C++20
#   asan     g++ as C++20
#   tsan     threads.cpp alone
#   linter   clang++ as C++17

function(add_cpp_test name)
    add_executable(cpp_${name} ${name}.cpp)
    target_link_libraries(cpp_${name} PRIVATE quoin-test-support)
    target_compile_options(cpp_${name} PRIVATE -O0 ${ARGN})
    add_test(NAME cpp/${name} COMMAND cpp_${name})
endfunction()

if(QUOIN_SANITIZE)
    set(CMAKE_CXX_STANDARD 20)
    add_compile_options(-g1)
endif()

add_cpp_test(threads)
quoin_add_to_suite(threaded cpp/threads cpp_threads)
if(QUOIN_SANITIZE)
    add_cpp_test(api)
    return()
endif()

add_cpp_test(api -Og)
add_cpp_test(no_exceptions -O2 -fno-exceptions -fno-rtti)

if(TARGET quoin-shared AND UNIX)
    foreach(version 1 2)
        add_library(cpp_game${version} MODULE game.cpp)
        target_compile_definitions(cpp_game${version} PRIVATE VERSION=${version})
        target_compile_options(cpp_game${version} PRIVATE -O0)
        target_link_libraries(cpp_game${version} PRIVATE quoin-shared)
    endforeach()
    add_executable(cpp_reload reload.cpp ../support/allocator.c)
    target_include_directories(cpp_reload PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
    target_compile_options(cpp_reload PRIVATE -O0)
    target_link_libraries(cpp_reload PRIVATE quoin-shared PkgConfig::cmocka ${CMAKE_DL_LIBS})
    add_dependencies(cpp_reload cpp_game1 cpp_game2)
    add_test(NAME cpp/reload COMMAND cpp_reload $<TARGET_FILE:cpp_game1> $<TARGET_FILE:cpp_game2>)
endif()

# These drive the compilers themselves.
if(QUOIN_NATIVE OR QUOIN_COVERAGE OR CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    return()
endif()
set(compilers ${CMAKE_CXX_COMPILER})
find_program(QUOIN_CLANGXX clang++)
if(QUOIN_CLANGXX)
    list(APPEND compilers ${QUOIN_CLANGXX})
    add_test(NAME cpp/clang COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-clang ${QUOIN_CLANGXX}
        $<TARGET_FILE:quoin-test-support> $<TARGET_FILE:quoin-static> ${cmocka_CFLAGS} ${cmocka_LDFLAGS})
endif()
add_test(NAME cpp/misuse COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-misuse ${compilers})
