// One side of the cluster's workloads: `flock plain|cluster SCRIPT BIRDS STEPS`. It prints the
// milliseconds of the quickest step, the peak bytes of the largest process, and a checksum.
#include <quoin/cluster.h>
#include <quoin/lua.h>
#include <quoin/quoin.h>

#include <lauxlib.h>
#include <lualib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include <mpi.h>

static void need(bool holds) {
    if (!holds) {
        exit(1);
    }
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static lua_State *run_script(qn_world *world, const char *path, const char *birds) {
    lua_State *L = luaL_newstate();
    need(L != NULL);
    luaL_openlibs(L);
    need(qn_lua_attach(L, world, "world") == QN_OK && luaL_loadfile(L, path) == LUA_OK);
    lua_pushstring(L, birds);
    need(qn_lua_pcall(L, 1, 0) == LUA_OK);
    return L;
}

// A cluster's step ends on all ranks together. Each includes the exchange that the one before has
// made necessary.
static double time_steps(qn_world *world, long steps) {
    double least = HUGE_VAL;
    need(qn_step(world, 1) == QN_OK);
    for (long step = 0; step < steps; step++) {
        const double start = milliseconds();
        need(qn_step(world, 1) == QN_OK);
        least = fmin(least, milliseconds() - start);
    }
    return least;
}

static double sum_velocities(qn_world *world) {
    const qn_summary_desc desc = {.text = "sum(Velocity.x)"};
    qn_summary *sum = qn_summary_create(qn_query_of(world, "Velocity"), &desc);
    need(qn_summary_run(sum, NULL) == QN_OK);
    return qn_summary_get(sum, 0, 0).as.real;
}

int main(int argc, char **argv) {
    need(argc == 5);
    qn_world *world = qn_world_create(&(qn_world_desc){.seed = 1});
    need(world != NULL);
    qn_cluster *cluster = NULL;
    if (strcmp(argv[1], "cluster") == 0) {
        cluster = qn_cluster_create(world, &(qn_cluster_desc){.partition = "Position", .halo = 5});
        need(cluster != NULL);
    }
    lua_State *L = run_script(world, argv[2], argv[3]);
    const double time = time_steps(world, strtol(argv[4], NULL, 10));
    const double checksum = sum_velocities(world);

    struct rusage usage;
    need(getrusage(RUSAGE_SELF, &usage) == 0);
    long kibibytes = usage.ru_maxrss;
    if (cluster != NULL) {
        MPI_Allreduce(MPI_IN_PLACE, &kibibytes, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    }
    if (cluster == NULL || qn_cluster_rank(cluster) == 0) {
        printf("%.3f %ld %.12g\n", time, kibibytes * 1024, checksum);
    }
    lua_close(L);
    qn_cluster_destroy(cluster);
    qn_world_destroy(world);
    return 0;
}
