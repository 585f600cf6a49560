// Scripts that know nothing of ranks, on each number of them.
#include "mpi/cases.h"
#include "mpi/ranks.h"

#include <stdio.h>

#define SAVED "models.qnc"

typedef struct model {
    const char *path;
    int argument;
    double halo;
    int steps;           // before the save, and as many after it
    const char *counted; // a query that must still have matches at the end
} model;

static const model models[] = {
    {"examples/cluster/flocking.lua", 600, 5, 6, "Pull"},
    {"examples/cluster/wolf_sheep.lua", 20, 1, 8, "Wolf"},
    {"tests/mpi/model_plague.lua", 0, 2, 5, "Entity, Germs.load > 0"},
    {"tests/mpi/model_links.lua", 0, 3, 6,
     "@crate, @crate{ChildOf[@this]} Greets Memory.misses > 0"},
};

static bool begin_model(test_rank *rank, const model *chosen, int size) {
    if (!join_ranks(rank, size, &(qn_world_desc){.seed = 7})) {
        return false;
    }
    spread_world(rank, chosen->halo);
    run_script(rank, chosen->path, chosen->argument);
    return true;
}

static void check_all_have_worked(const test_rank *rank, int size) {
    qn_rank_stats ranks[RANKS];
    CHECK(qn_cluster_stats(rank->cluster, ranks) == QN_OK);
    for (int i = 0; i < size; i++) {
        CHECK(ranks[i].entities > 0);
        CHECK((ranks[i].ghosts > 0 && ranks[i].migrated > 0 && ranks[i].bytes_sent > 0) ==
              (size > 1));
    }
}

static uint64_t run_model(const model *chosen, int size, size_t *count) {
    test_rank rank;
    uint64_t hash = 0;
    if (begin_model(&rank, chosen, size)) {
        step_world(&rank, chosen->steps);
        const uint64_t halfway = hash_cluster(&rank);
        CHECK(size < RANKS || qn_cluster_save(rank.cluster, SAVED) == QN_OK);
        step_world(&rank, chosen->steps);
        hash = hash_cluster(&rank);
        CHECK(hash != halfway);
        *count = qn_query_count(qn_query_of(rank.world, chosen->counted));
        CHECK(*count > 0);
        check_all_have_worked(&rank, size);
        CHECK(size > 1 || qn_cluster_save(rank.cluster, "last.qnc") == QN_OK);
        leave_ranks(&rank);
    }
    return from_first_rank(hash);
}

static void check_resuming(const model *chosen, uint64_t hash) {
    test_rank rank;
    if (begin_model(&rank, chosen, 2)) {
        CHECK(qn_cluster_load(rank.cluster, SAVED) == QN_OK);
        step_world(&rank, chosen->steps);
        CHECK(hash_cluster(&rank) == hash);
        leave_ranks(&rank);
    }
}

static void check_ordinary_world_loads(const model *chosen, size_t count) {
    qn_world *world = qn_world_create(NULL);
    CHECK(qn_cluster_load_whole(world, "last.qnc") == QN_OK);
    CHECK(qn_query_count(qn_query_of(world, chosen->counted)) == count);
    qn_world_destroy(world);
}

static double sum_places(const test_rank *rank) {
    qn_query *birds = qn_query_of(rank->world, "Position");
    qn_summary *sum = qn_summary_create(birds, &(qn_summary_desc){.text = "sum(Position.x)"});
    CHECK(qn_summary_run(sum, NULL) == QN_OK);
    return qn_summary_get(sum, 0, 0).as.real;
}

// Keys follow the order of spawning as slots do, so neighbours are added up in the same order.
static void check_flock_flies_as_in_ordinary_world(void) {
    test_rank plain;
    test_rank spread;
    CHECK(join_ranks(&plain, RANKS, &(qn_world_desc){.seed = 7}));
    CHECK(begin_model(&spread, &models[0], RANKS));
    run_script(&plain, models[0].path, models[0].argument);
    step_world(&plain, 5);
    step_world(&spread, 5);
    CHECK(sum_places(&plain) == sum_places(&spread));
    leave_ranks(&plain);
    leave_ranks(&spread);
}

void check_models(void) {
    for (const model *chosen = models; chosen < models + sizeof models / sizeof *models; chosen++) {
        size_t count = 0;
        const uint64_t hash = run_model(chosen, 1, &count);
        if (own_rank() == 0) {
            check_ordinary_world_loads(chosen, count);
        }
        for (int size = 2; size <= RANKS; size++) {
            CHECK(run_model(chosen, size, &count) == hash);
        }
        check_resuming(chosen, hash);
    }
    check_flock_flies_as_in_ordinary_world();
}
