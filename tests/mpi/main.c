// One launch for all cases, since starting MPI takes longer than most of them.
#include "mpi/cases.h"
#include "mpi/ranks.h"

#include <mpi.h>

int main(void) {
    int provided = 0;
    int size = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size == RANKS);
    check_models();
    check_systems();
    check_failures();
    MPI_Finalize();
    return 0;
}
