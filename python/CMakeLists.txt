# The native part of the Python package. It holds the libraries, from the objects of this tree.
enable_language(CXX)
if(NOT SKBUILD)
    set(Python_EXECUTABLE ${QUOIN_PYTHON}/bin/python)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(quoin-python NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_compile_options(nanobind-static PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-w>)
target_include_directories(quoin-python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(quoin-python PRIVATE quoin::inspect quoin::scene quoin::state Python::NumPy)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_sources(quoin-python PRIVATE native/microhttpd.c)
    target_compile_definitions(quoin-python PRIVATE LOADS_MICROHTTPD)
    target_include_directories(quoin-python PRIVATE ${quoin_libmicrohttpd_INCLUDE_DIRS})
    target_link_libraries(quoin-python PRIVATE ${CMAKE_DL_LIBS})
    target_link_options(quoin-python PRIVATE
        LINKER:--as-needed LINKER:-Bsymbolic-functions LINKER:--exclude-libs,ALL)
endif()
# Most of each file's time would go to the same headers.
set_target_properties(quoin-python PROPERTIES
    OUTPUT_NAME _native
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/quoin
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0)

# A cluster's calls are loaded only when one is made, so the package itself does not need MPI.
target_link_libraries(quoin-python PRIVATE ${CMAKE_DL_LIBS})
if(TARGET quoin::mpi)
    add_library(quoin-python-cluster MODULE $<TARGET_OBJECTS:quoin-mpi-objects>)
    target_link_libraries(quoin-python-cluster PRIVATE quoin::state PkgConfig::quoin_${QUOIN_MPI_PACKAGE})
    target_link_options(quoin-python-cluster PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
    set_target_properties(quoin-python-cluster PROPERTIES
        OUTPUT_NAME cluster LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/quoin)
    add_dependencies(quoin-python quoin-python-cluster)
    if(SKBUILD)
        install(TARGETS quoin-python-cluster DESTINATION quoin)
    endif()
endif()

# Takes a library's archive in place of its shared form, if that can go into a module. Debian's
# libfyaml and Jansson cannot.
function(prefer_archive package name)
    find_library(${name}_archive lib${name}.a HINTS ${quoin_${package}_LIBRARY_DIRS})
    if(NOT ${name}_archive OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
        return()
    endif()
    list(TRANSFORM ARGN PREPEND -Wl,--undefined= OUTPUT_VARIABLE needed)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -shared -o ${CMAKE_CURRENT_BINARY_DIR}/trial.so
        -Wl,--exclude-libs,ALL ${needed} ${${name}_archive} RESULT_VARIABLE failed ERROR_QUIET)
    if(NOT failed)
        set_target_properties(PkgConfig::quoin_${package} PROPERTIES
            INTERFACE_LINK_LIBRARIES ${${name}_archive})
    endif()
endfunction()

if(SKBUILD)
    prefer_archive(libxxhash xxhash XXH3_64bits)
    prefer_archive(libzstd zstd ZSTD_compress ZSTD_decompress)
    install(TARGETS quoin-python DESTINATION quoin)
    return()
endif()

# This folder of the build holds the whole package, with links to its sources.
file(GLOB links ${CMAKE_CURRENT_BINARY_DIR}/quoin/*.py*)
if(links)
    file(REMOVE ${links})
endif()
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/quoin)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} quoin/*.py quoin/*.pyi quoin/py.typed)
foreach(file IN LISTS files)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/quoin.pth "${CMAKE_CURRENT_BINARY_DIR}\n")
add_custom_target(quoin-python-environment
    COMMAND ${CMAKE_COMMAND} -E copy quoin.pth ${Python_SITELIB}
    DEPENDS quoin-python
    VERBATIM)

# tests/test_<name>.py becomes the test python/<name>.
if(QUOIN_TESTS)
    file(GLOB tests CONFIGURE_DEPENDS tests/test_*.py)
    foreach(test IN LISTS tests)
        get_filename_component(stem ${test} NAME_WE)
        string(REGEX REPLACE "^test_" "python/" name ${stem})
        add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -q ${test})
        set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
    endforeach()
endif()
if(QUOIN_TESTS AND TARGET quoin::mpi)
    add_test(NAME python/cluster COMMAND ${PROJECT_SOURCE_DIR}/tools/ranks 2 ${Python_EXECUTABLE}
        ${CMAKE_CURRENT_SOURCE_DIR}/tests/on_two_ranks.py)
    add_test(NAME python/cluster_example COMMAND ${PROJECT_SOURCE_DIR}/tools/ranks 2 ${Python_EXECUTABLE}
        ${PROJECT_SOURCE_DIR}/examples/cluster/crowd.py)
    set_tests_properties(python/cluster python/cluster_example PROPERTIES PROCESSORS 2 TIMEOUT 60
        ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
endif()
