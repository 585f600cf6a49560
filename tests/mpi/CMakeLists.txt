file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(mpi_test_ranks ${sources})
target_link_libraries(mpi_test_ranks PRIVATE quoin-test-base quoin::mpi quoin::lua
    PkgConfig::quoin_${QUOIN_MPI_PACKAGE})

add_test(NAME mpi/ranks COMMAND ${PROJECT_SOURCE_DIR}/tools/ranks 4 $<TARGET_FILE:mpi_test_ranks>)
add_test(NAME mpi/command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test-command ${PROJECT_SOURCE_DIR}
    $<TARGET_FILE:quoin-cluster> $<TARGET_FILE:quoin-cli>)

# MPI keeps memory that it never frees.
set_tests_properties(mpi/ranks mpi/command PROPERTIES PROCESSORS 2 TIMEOUT 120
    ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
