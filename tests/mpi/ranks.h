// A test program runs on four ranks, and makes clusters of the first few. The others wait.
#ifndef QUOIN_TESTS_MPI_RANKS_H
#define QUOIN_TESTS_MPI_RANKS_H

#include <quoin/cluster.h>
#include <quoin/quoin.h>

enum {
    RANKS = 4
};

// A failed check ends the whole job, since the other ranks would wait for this one.
#define CHECK(condition) ((condition) ? (void)0 : fail_job(#condition, __FILE__, __LINE__))
void fail_job(const char *what, const char *file, int line);

typedef struct test_rank {
    qn_world *world;
    qn_cluster *cluster;
    struct lua_State *scripts;
    int communicator;
} test_rank;

int own_rank(void);

// All ranks call it. False on those that take no part.
bool join_ranks(test_rank *rank, int size, const qn_world_desc *desc);
void spread_world(test_rank *rank, double halo);
void leave_ranks(test_rank *rank);

// Runs a file of the source tree with one argument, and leaves two results on Lua's stack.
void run_script(test_rank *rank, const char *path, int argument);

void step_world(const test_rank *rank, int steps);
uint64_t hash_cluster(const test_rank *rank);

// Gives every rank the first one's number.
uint64_t from_first_rank(uint64_t number);

#endif
