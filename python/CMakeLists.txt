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
target_link_options(quoin-python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
# Most of each file's time would go to the same headers.
set_target_properties(quoin-python PROPERTIES
    OUTPUT_NAME _native
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/quoin
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0)

if(SKBUILD)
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
