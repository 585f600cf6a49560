# It reads its arguments as `quoin` does.
set(cli ${PROJECT_SOURCE_DIR}/src/cli)
add_executable(quoin-cluster main.c report.c run.c scripts.c
    ${cli}/options/command.c ${cli}/options/parse.c ${cli}/options/stepping.c
    ${cli}/support/memory.c ${cli}/support/text.c)
set_target_properties(quoin-cluster PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(quoin-cluster PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(quoin-cluster PRIVATE quoin::mpi quoin::lua quoin::scene quoin::state
    PkgConfig::quoin_${QUOIN_MPI_PACKAGE})
add_dependencies(quoin-products quoin-cluster)
quoin_install(TARGETS quoin-cluster)
quoin_install(FILES cluster.lua DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/quoin/annotations)
