#include "mpi/ranks.h"

#include <quoin/lua.h>

#include <lauxlib.h>
#include <lualib.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void fail_job(const char *what, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: on rank %d: %s\n", file, line, own_rank(), what);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

int own_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

bool join_ranks(test_rank *rank, int size, const qn_world_desc *desc) {
    MPI_Comm group;
    MPI_Comm_split(MPI_COMM_WORLD, own_rank() < size ? 0 : MPI_UNDEFINED, 0, &group);
    if (group == MPI_COMM_NULL) {
        return false;
    }
    *rank = (test_rank){.world = qn_world_create(desc), .communicator = MPI_Comm_c2f(group)};
    CHECK(rank->world != NULL);
    return true;
}

void spread_world(test_rank *rank, double halo) {
    const qn_cluster_desc desc = {"Position", halo, &rank->communicator};
    rank->cluster = qn_cluster_create(rank->world, &desc);
    CHECK(rank->cluster != NULL);
}

void leave_ranks(test_rank *rank) {
    if (rank->scripts != NULL) {
        lua_close(rank->scripts);
    }
    qn_cluster_destroy(rank->cluster);
    qn_world_destroy(rank->world);
    MPI_Comm group = MPI_Comm_f2c(rank->communicator);
    MPI_Comm_free(&group);
}

void run_script(test_rank *rank, const char *path, int argument) {
    lua_State *L = luaL_newstate();
    CHECK(L != NULL);
    rank->scripts = L;
    luaL_openlibs(L);
    CHECK(qn_lua_attach(L, rank->world, "world") == QN_OK);
    int status = luaL_loadfile(L, lua_pushfstring(L, "%s/%s", QUOIN_SOURCE_DIR, path));
    if (status == LUA_OK) {
        lua_pushinteger(L, argument);
        status = qn_lua_pcall(L, 1, 2);
    }
    if (status != LUA_OK) {
        fail_job(lua_tostring(L, -1), __FILE__, __LINE__);
    }
}

void step_world(const test_rank *rank, int steps) {
    for (int i = 0; i < steps; i++) {
        if (qn_step(rank->world, 1) != QN_OK) {
            fail_job(qn_last_error(rank->world)->message, __FILE__, __LINE__);
        }
    }
}

uint64_t hash_cluster(const test_rank *rank) {
    uint64_t hash = 0;
    CHECK(qn_cluster_hash(rank->cluster, &hash) == QN_OK);
    return hash;
}

uint64_t from_first_rank(uint64_t number) {
    MPI_Bcast(&number, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    return number;
}
