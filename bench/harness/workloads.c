#include "workloads.h"

#include <string.h>

// clang-format off
#define ALL(entities, pass_count, repeat_count) SOME(entities, 0, pass_count, repeat_count)
#define SOME(entities, touched, pass_count, repeat_count) \
    .size = {.count = (entities), .batch = (touched), \
             .passes = (pass_count), .repeats = (repeat_count)}
#define KINDS(entities, kind_count, pass_count, repeat_count) \
    .size = {.count = (entities), .kinds = (kind_count), \
             .passes = (pass_count), .repeats = (repeat_count)}
#define SIZED(bytes) \
    {"size" #bytes "_spawn",      ALL(200000, 1, 5),  TARGET(0.6, BEST)}, \
    {"size" #bytes "_despawn",    ALL(200000, 1, 3),  TARGET(0.5, BEST)}, \
    {"size" #bytes "_add_remove", ALL(100000, 2, 4),  TARGET(0.45, BEST)}, \
    {"size" #bytes "_get",        ALL(10000, 100, 4), TARGET(0.7, BEST)}
#define ON_THREADS(thread_count) \
    .size = {.count = 100000, .passes = 4, .repeats = 4, .threads = (thread_count)}
#define TARGET(ratio, reference) .target = (ratio), .versus = VERSUS_##reference

const bench_workload workloads[] = {
    {"iter_1m",              ALL(1000000, 16, 5),         TARGET(1.05, PLAIN)},
    {"iter_10k",             ALL(10000, 3000, 5),         TARGET(1.05, PLAIN)},
    {"iter_watched",         ALL(1000000, 16, 5),         TARGET(1.10, BASELINE),
     .baseline = "iter_1m"},
    {"iter_fragmented",      KINDS(100000, 1024, 200, 5), TARGET(1.0, BEST)},
    {"iter_archetypes",      KINDS(1000000, 100000, 4, 4), TARGET(1.25, PLAIN)},
    {"iter_emptied",         KINDS(10000, 100000, 3000, 5), TARGET(1.05, BASELINE),
     .baseline = "iter_10k"},
    {"query_dynamic",        ALL(1000000, 40, 3),         TARGET(1.05, PLAIN)},
    {"query_value",          ALL(1000000, 16, 4),         TARGET(1.5, PLAIN)},
    {"query_update",         ALL(1000000, 16, 5),         TARGET(1.2, PLAIN)},
    {"summary",              ALL(1000000, 16, 5),         TARGET(1.5, PLAIN)},
    {"summary_real",         ALL(1000000, 16, 5),         TARGET(1.5, PLAIN)},
    {"lua_each",             ALL(1000000, 1, 3),          TARGET(2, PLAIN)},
    {"lua_get_set",          ALL(10000, 50, 3),           TARGET(4, PLAIN)},
    {"query_create",         KINDS(100000, 1024, 200, 3), TARGET(0.15, FLECS)},
    {"query_archetypes",     KINDS(100000, 100000, 3, 3), TARGET(0.2, FLECS)},
    {"index_lookup",         ALL(1000000, 1, 3),          TARGET(2, PLAIN)},
    {"index_upkeep",         SOME(1000000, 10000, 30, 3), TARGET(2, PLAIN)},
    {"neighbours",           ALL(100000, 2, 3),           TARGET(1.1, PLAIN)},
    {"changed_100",          SOME(1000000, 100, 500, 4),  TARGET(0.6, BEST)},
    {"changed_10k",          SOME(1000000, 10000, 12, 4), TARGET(0.6, BEST)},
    {"spawn",                ALL(1000000, 1, 3),          TARGET(0.6, BEST)},
    {"spawn_crowded",        ALL(1000000, 1, 3),          TARGET(0.6, BEST), .bystanders = 200},
    {"spawn_bulk",           ALL(1000000, 1, 5),          TARGET(0.5, BEST)},
    {"spawn_worst",          ALL(1000000, 1, 3),          TARGET(1.0, BEST), .cold = true},
    {"spawn_worst_reserved", ALL(1000000, 1, 3),          TARGET(1.0, BEST), .cold = true},
    {"despawn",              ALL(1000000, 1, 2),          TARGET(0.3, BEST)},
    {"despawn_random",       ALL(1000000, 1, 1),          TARGET(0.3, BEST)},
    {"add_remove",           ALL(100000, 2, 4),           TARGET(0.45, BEST)},
    {"add_remove_random",    ALL(100000, 2, 4),           TARGET(1.0, BEST)},
    {"add_remove_wide",      ALL(100000, 1, 4),           TARGET(0.3, FLECS)},
    {"add_remove_sparse",    ALL(100000, 3, 4),           TARGET(0.6, BEST)},
    {"get_10k",              ALL(10000, 300, 4),          TARGET(0.6, BEST)},
    {"get_1m",               ALL(1000000, 1, 3),          TARGET(1.3, PLAIN)},
    {"get_cached",           ALL(10000, 500, 4),          TARGET(0.9, BEST)},
    {"resource",             ALL(1, 5000000, 4),          TARGET(0.7, BEST)},
    {"observer",             ALL(100000, 2, 4),           TARGET(0.2, FLECS)},
    {"observer_set",         ALL(100000, 4, 4),           TARGET(1.0, BEST)},
    {"observer_sparse",      ALL(100000, 2, 4),           TARGET(1.0, BEST)},
    {"deferred",             ALL(100000, 2, 4),           TARGET(0.3, FLECS)},
    {"system_empty",         ALL(100, 5000, 4),           TARGET(0.4, FLECS)},
    {"one_thread",           ON_THREADS(1)},
    {"threads",              ON_THREADS(2),               TARGET(0.54, BASELINE),
     .baseline = "one_thread", .unit = UNIT_RATIO},
    {"tree_build",           ALL(100000, 1, 4),           TARGET(0.7, BEST)},
    {"tree_reparent",        SOME(100000, 10000, 4, 3),   TARGET(1.0, BEST)},
    {"tree_propagate",       ALL(100000, 40, 3),          TARGET(0.9, BEST)},
    {"tree_propagate_moved", SOME(100000, 10000, 4, 3),   TARGET(0.5, FLECS)},
    {"tree_despawn",         ALL(100000, 1, 3),           TARGET(0.3, BEST)},
    {"children_replace",     SOME(2000, 1000, 500, 4),    TARGET(0.5, BEST)},
    {"join_mutual",          ALL(100000, 1, 3),           TARGET(0.5, FLECS)},
    {"join_chain",           ALL(100000, 8, 3),           TARGET(0.5, FLECS)},
    {"inherit",              ALL(1000000, 16, 4),         TARGET(1.0, FLECS)},
    {"frame",                ALL(12000, 50, 4),           TARGET(0.5, BEST)},
    {"scene_load",           ALL(100000, 1, 1),           TARGET(1.4, PLAIN), .unit = UNIT_MS},
    {"scene_reload",         ALL(100000, 1, 1),           TARGET(0.85, BASELINE), .unit = UNIT_MS,
     .baseline = "scene_load"},
    {"scene_reload_nested",  ALL(100000, 1, 1),           TARGET(0.1, BASELINE), .unit = UNIT_MS,
     .baseline = "scene_load", .other_work = true},
    {"write_back",           ALL(100000, 1, 1),           TARGET(1.5, BASELINE), .unit = UNIT_MS,
     .baseline = "scene_load"},
    {"prefab",               ALL(20000, 1, 5),            TARGET(0.7, PLAIN)},
    {"live_spawn",           ALL(20000, 1, 5),            TARGET(1.5, BASELINE), .baseline = "prefab"},
    {"live_reload",          ALL(5000, 21, 4),            TARGET(5, PLAIN)},
    {"snapshot",             ALL(100000, 1, 5),           TARGET(0.5, ENTT), .unit = UNIT_MS},
    {"checkpoint",           SOME(100000, 1000, 100, 4),  TARGET(0.03, PLAIN)},
    {"diff_1",               SOME(100000, 1000, 40, 4),   TARGET(0.4, PLAIN), .unit = UNIT_MS},
    {"diff_100",             SOME(100000, 100000, 4, 4),  TARGET(2.5, PLAIN), .unit = UNIT_MS},
    {"diff_bytes",           SOME(100000, 1000, 10, 1),   TARGET(1.0, BUDGET),
     .budget = 14.5, .unit = UNIT_BYTES},
    {"diff_bytes_100",       SOME(100000, 100000, 1, 1),  TARGET(1.0, BUDGET),
     .budget = 12.5, .unit = UNIT_BYTES},
    SIZED(4),
    SIZED(64),
    SIZED(256),
    {"net_bytes",            SOME(1000, 1000, 300, 1),    TARGET(1.0, BUDGET),
     .budget = 4.5, .unit = UNIT_BYTES},
    {"net_server",           SOME(100000, 1000, 12, 4),   TARGET(6, PLAIN_BASELINE),
     .baseline = "diff_100", .other_work = true, .unit = UNIT_MS},
    {"net_bare",             SOME(100000, 1000, 12, 4),   .unit = UNIT_MS},
    {"net_secure",           SOME(100000, 1000, 12, 4),   TARGET(1.25, BASELINE),
     .baseline = "net_bare", .unit = UNIT_MS},
    {"net_distance",         SOME(100000, 1000, 90, 2),   TARGET(1.5, BASELINE),
     .baseline = "net_server", .other_work = true, .unit = UNIT_MS},
    {"net_join_bytes",       SOME(100000, 100000, 1, 1),  .unit = UNIT_MS},
    {"net_join",             SOME(100000, 100000, 1, 1),  TARGET(2, BASELINE),
     .baseline = "net_join_bytes", .other_work = true, .unit = UNIT_MS},
    {"net_idle_small",       SOME(1000, 10, 60, 4),       .unit = UNIT_NS},
    {"net_idle",             SOME(100000, 1000, 60, 4),   TARGET(1.2, BASELINE),
     .baseline = "net_idle_small", .other_work = true},
    {"cpp_iter",             ALL(10000, 3000, 5),         TARGET(1.05, PLAIN)},
    {"cpp_spawn",            ALL(1000000, 1, 3),          TARGET(1.05, BASELINE),
     .baseline = "spawn"},
    {"cpp_get",              ALL(10000, 300, 4),          TARGET(1.05, BASELINE),
     .baseline = "get_10k"},
    {"cpp_compile",          ALL(1, 1, 1),                TARGET(0.5, BEST), .unit = UNIT_MS},
    {"memory",               ALL(1000000, 1, 1),          TARGET(0.93, BEST), .unit = UNIT_BYTES},
    {"world_empty",          ALL(0, 1, 1),                TARGET(1.0, BUDGET),
     .budget = 32 * 1024, .unit = UNIT_BYTES},
    {0},
};
// clang-format on

const bench_workload *find_workload(const char *name) {
    const bench_workload *workload = workloads;
    while (workload->name != NULL && strcmp(workload->name, name) != 0) {
        workload++;
    }
    if (workload->name == NULL) {
        die("no workload is named '%s'; see --list", name);
    }
    return workload;
}
