// The Lua state of a rank, whose scripts have the globals `world` and `cluster`.
#ifndef QUOIN_CLUSTER_SCRIPTS_H
#define QUOIN_CLUSTER_SCRIPTS_H

#include <quoin/cluster.h>
#include <quoin/lua.h>
#include <quoin/quoin.h>

// The state points at it, so it must not move. Set all but `state` before the first script.
typedef struct cluster_scripts {
    qn_world *world;
    qn_cluster *cluster;
    qn_lua_limits limits;
    uint64_t seed;
    char *const *words; // the scripts' arguments
    size_t word_count;
    struct lua_State *state;
} cluster_scripts;

// It reports a failure to the world.
bool cluster_scripts_run(cluster_scripts *scripts, const char *path);

bool cluster_scripts_have_stopped(const cluster_scripts *scripts);
void cluster_scripts_close(cluster_scripts *scripts);

#endif
