quoin_add_library(mpi DESCRIPTION "One Quoin world over many machines" NEEDS state
    PACKAGES ${QUOIN_MPI_PACKAGE}>=3.0 libxxhash>=0.8.0)
