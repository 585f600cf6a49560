cmake_minimum_required(VERSION 3.21)

include(cmake/Version.cmake)
project(quoin VERSION ${QUOIN_VERSION} DESCRIPTION "An entity component system" LANGUAGES C)

option(QUOIN_TESTS "Build the tests (needs cmocka and SQLite)" ${PROJECT_IS_TOP_LEVEL})
option(QUOIN_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(QUOIN_INSTALL "Build the shared libraries too, and install Quoin" ${PROJECT_IS_TOP_LEVEL})
option(QUOIN_AMALGAMATED "Build the core from its amalgamation" OFF)
option(QUOIN_BENCH "Build the benchmark" OFF)
option(QUOIN_NATIVE "Tune for this processor; such a build cannot be installed" OFF)
option(QUOIN_STRESS "Move storage whenever the pointer rules allow; for tests" OFF)
option(QUOIN_COVERAGE "Count the lines that the libraries and the command run" OFF)
option(QUOIN_WERROR "Treat warnings as errors" OFF)
set(QUOIN_PYTHON "" CACHE PATH "A Python environment to build the package for, if it exists")
set(QUOIN_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(cmake/Amalgamation.cmake)
include(cmake/Compiler.cmake)
include(cmake/Install.cmake)
include(cmake/Library.cmake)
include(cmake/Modules.cmake)

if(QUOIN_TESTS)
    enable_testing()
endif()

quoin_add_library(quoin
    DESCRIPTION "${PROJECT_DESCRIPTION}"
    FOLDERS src/base src/type src/storage src/world src/checkpoint src/history src/index
        src/query src/update src/summary src/grid src/schedule src/native)
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    # Neither changes a result. Without them, roots, rounding and choices are not vectorised.
    set_source_files_properties(src/update/kernels.c PROPERTIES
        COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
endif()
quoin_add_amalgamation()
quoin_add_support()

quoin_declare_module(state "Build diffs, snapshots and checkpoints (needs xxHash and zstd)")
quoin_declare_module(scene "Build the scene library (needs libfyaml and Jansson)")
quoin_declare_module(net "Build replication" NEEDS state)
quoin_declare_module(transport "Build the UDP transport (needs OpenSSL)" NEEDS net)
quoin_declare_module(lua "Build the Lua binding (needs Lua 5.4)" NEEDS state scene transport)
quoin_declare_module(inspect "Build the inspector (needs libmicrohttpd and Jansson)" NEEDS scene net)
quoin_declare_module(cli "Build the quoin command" NEEDS lua inspect)
quoin_add_modules()

quoin_install_package()
if(PROJECT_IS_TOP_LEVEL AND QUOIN_INSTALL)
    include(cmake/Package.cmake)
endif()

if(QUOIN_EXAMPLES OR QUOIN_TESTS)
    include(cmake/Suites.cmake)
endif()
if(TARGET quoin::inspect AND (SKBUILD OR (QUOIN_PYTHON AND EXISTS "${QUOIN_PYTHON}/bin/python")))
    add_subdirectory(python)
endif()
if(QUOIN_EXAMPLES)
    add_subdirectory(examples)
endif()
if(QUOIN_BENCH)
    add_subdirectory(bench)
endif()
if(QUOIN_TESTS)
    add_subdirectory(tests)
endif()
