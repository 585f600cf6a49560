// Whatever goes wrong on one rank ends all, with one message.
#include "mpi/cases.h"
#include "mpi/ranks.h"
#include "sdk/shard.h"

#include <quoin/lua.h>

#include <lua.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Seen, (qn_entity, by));

static void ignore_error(const qn_error *error, void *context) {
    (void)error;
    (void)context;
}

static const qn_world_desc silent = {.on_error = {ignore_error, NULL}};

static void check_ended_with(const test_rank *rank, const char *words) {
    const bool has_failed =
        qn_cluster_sync(rank->cluster) != QN_OK && qn_step(rank->world, 1) != QN_OK;
    const char *message =
        has_failed ? qn_cluster_failure(rank->cluster)->message : "nothing failed";
    if (strstr(message, words) == NULL) {
        (void)fprintf(stderr, "expected \"%s\"\n", words);
        fail_job(message, __FILE__, __LINE__);
    }
}

static bool check_refused_case(int number) {
    test_rank rank;
    if (!join_ranks(&rank, 2, &silent)) {
        return false;
    }
    spread_world(&rank, 2);
    run_script(&rank, "tests/mpi/cases_refused.lua", number);
    const char *words = lua_tostring(rank.scripts, -2);
    if (words != NULL && qn_lua_pcall(rank.scripts, 0, 0) != LUA_OK) {
        qn_cluster_fail(rank.cluster, lua_tostring(rank.scripts, -1));
    }
    if (words != NULL) {
        check_ended_with(&rank, words);
    }
    leave_ranks(&rank);
    return words != NULL;
}

static void spawn_row(qn_world *world) {
    QN_REGISTER(world, Position, Seen);
    qn_space_create(world, &(qn_space_desc){.component = QN_ID(Position)});
    for (int i = 0; i < 100; i++) {
        qn_spawn(world, QN(Position, {(float)i, 0}));
    }
}

static void spawn_for_nobody(qn_iter *it, void *context) {
    (void)context;
    qn_spawn(it->world, QN(Position));
}

static void mark_neighbours(qn_iter *it, void *acts) {
    const qn_entity *others = qn_read_variable(it, "o");
    for (size_t i = 0; i < it->count; i++) {
        if (acts != NULL) {
            qn_cluster_act_for(it->world, it->entities[i]);
        }
        qn_set(it->world, others[i], Seen, {it->entities[i]});
    }
}

static void check_system_is_refused(void (*batch)(qn_iter *it, void *context), const char *words) {
    test_rank rank;
    CHECK(join_ranks(&rank, RANKS, &silent));
    spread_world(&rank, 1);
    spawn_row(rank.world);
    qn_system_add(
        rank.world,
        &(qn_system_desc){.name = "s", .query = "@o, within(Position, 1, @o)", .batch = batch});
    qn_step(rank.world, 1);
    check_ended_with(&rank, words);
    leave_ranks(&rank);
}

typedef struct twins {
    float parents[2]; // where along the row
    float children[2];
    bool are_refused;
    bool is_tangled;
} twins;

// Chance would take too long, so both parents spawn under one key.
static void spawn_twins(qn_iter *it, void *context) {
    const twins *pair = context;
    const Position *position = qn_read(it, Position);
    for (size_t i = 0; i < it->count; i++) {
        const int which = position[i].x == pair->parents[1];
        if (position[i].x == pair->parents[which]) {
            uint64_t *key = &qn_shard_of(it->world)->keys.items[(uint32_t)it->entities[i]];
            const uint64_t own = *key;
            *key = 1;
            qn_cluster_act_for(it->world, it->entities[i]);
            qn_spawn(it->world, QN(Position, {pair->children[which], 0}));
            *key = own;
        }
    }
}

// The ranks' regions meet at about 25, 50 and 75.
static void check_twins(twins pair) {
    test_rank rank;
    CHECK(join_ranks(&rank, RANKS, &silent));
    qn_world *world = rank.world;
    spread_world(&rank, 10);
    CHECK(QN_REGISTER(world, Position) == QN_OK);
    CHECK(!pair.is_tangled || QN_REGISTER(world, Seen) == QN_OK);
    qn_space_create(world, &(qn_space_desc){.component = QN_ID(Position)});
    for (int i = 0; i < 100; i++) {
        qn_spawn(world, QN(Position, {(float)i, 0}));
    }
    CHECK(qn_cluster_sync(rank.cluster) == QN_OK);
    qn_system_add(world,
                  &(qn_system_desc){
                      .name = "s", .query = "Position", .batch = spawn_twins, .context = &pair});
    qn_step(world, 1);
    if (pair.are_refused) {
        check_ended_with(&rank, "have the same key");
    } else {
        CHECK(qn_cluster_sync(rank.cluster) == QN_OK);
        CHECK(qn_query_count(qn_query_of(world, "Position")) == 102);
    }
    leave_ranks(&rank);
}

static void check_twins_are_never_mistaken(void) {
    // Both on one rank; one as the ghost of a rank that has the other; both as ghosts of a third.
    check_twins((twins){{5, 95}, {5, 6}, .are_refused = true});
    check_twins((twins){{5, 35}, {5, 30}, .are_refused = true});
    check_twins((twins){{5, 55}, {20, 55}, .are_refused = true});
    check_twins((twins){{5, 95}, {5, 95}, .are_refused = false});
    check_twins((twins){{5, 95}, {5, 95}, .are_refused = true, .is_tangled = true});
}

static void check_bad_beginnings(void) {
    test_rank rank;
    CHECK(join_ranks(&rank, RANKS, &silent));
    const int nobody = MPI_Comm_c2f(MPI_COMM_NULL);
    CHECK(qn_cluster_create(rank.world, &(qn_cluster_desc){"Position", 1, &nobody}) == NULL);
    spawn_row(rank.world);
    qn_spawn(rank.world, QN(Position, {(float)own_rank(), 0}));
    CHECK(qn_cluster_create(rank.world, &(qn_cluster_desc){"Position", 1, &rank.communicator}) ==
          NULL);
    CHECK(strstr(qn_last_error(rank.world)->message, "different ways") != NULL);
    leave_ranks(&rank);
}

static void check_damaged_files(void) {
    test_rank rank;
    CHECK(join_ranks(&rank, RANKS, &silent));
    spread_world(&rank, 1);
    spawn_row(rank.world);
    CHECK(qn_cluster_save(rank.cluster, "damaged.qnc") == QN_OK);
    // Only the rank that reads the last block finds it.
    if (own_rank() == 0) {
        FILE *file = fopen("damaged.qnc", "r+b");
        CHECK(file != NULL && fseek(file, -1, SEEK_END) == 0 && fputc(1, file) == 1 &&
              fclose(file) == 0);
    }
    CHECK(qn_cluster_load(rank.cluster, "damaged.qnc") == QN_ERROR_INVALID);
    check_ended_with(&rank, "damaged.qnc: it is damaged");
    leave_ranks(&rank);

    CHECK(join_ranks(&rank, RANKS, &silent));
    CHECK(qn_cluster_load_whole(rank.world, "damaged.qnc") == QN_ERROR_INVALID);
    CHECK(qn_world_get_stats(rank.world).entities == 0);
    spread_world(&rank, 1);
    spawn_row(rank.world);
    CHECK(qn_cluster_save(rank.cluster, "absent/world.qnc") == QN_ERROR_IO);
    check_ended_with(&rank, "cannot save absent/world.qnc");
    leave_ranks(&rank);
}

static void check_file_is_refused(qn_world *world, const uint8_t *bytes, size_t length) {
    FILE *file = fopen("changed.qnc", "wb");
    CHECK(file != NULL && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
    CHECK(qn_cluster_load_whole(world, "changed.qnc") == QN_ERROR_INVALID);
    CHECK(strstr(qn_last_error(world)->message, "cannot load changed.qnc: it is ") != NULL);
}

static void check_any_damage_is_refused(void) {
    test_rank rank;
    CHECK(join_ranks(&rank, RANKS, &silent));
    spread_world(&rank, 1);
    spawn_row(rank.world);
    CHECK(qn_cluster_save(rank.cluster, "whole.qnc") == QN_OK);
    leave_ranks(&rank);
    if (own_rank() != 0) {
        return;
    }
    uint8_t bytes[4096];
    FILE *file = fopen("whole.qnc", "rb");
    CHECK(file != NULL);
    const size_t length = fread(bytes, 1, sizeof bytes, file);
    CHECK(fclose(file) == 0 && length > 1000 && length < sizeof bytes);
    qn_world *world = qn_world_create(&silent);
    // Every field of the format that frames others is longer than the stride.
    for (size_t at = 0; at < length; at += 7) {
        check_file_is_refused(world, bytes, at);
        bytes[at] ^= 0x10;
        check_file_is_refused(world, bytes, length);
        bytes[at] ^= 0x10;
    }
    // A rank's part that never reached the disk is a hole.
    memset(bytes + length / 2, 0, length - length / 2);
    check_file_is_refused(world, bytes, length);
    CHECK(qn_cluster_load_whole(world, "whole.qnc") == QN_OK);
    qn_world_destroy(world);
}

typedef struct failing_heap {
    long left; // allocations before the one that fails
    bool has_failed;
} failing_heap;

static void *resize_or_fail(void *block, size_t size, void *context) {
    failing_heap *heap = context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    if (heap->left-- == 0) {
        heap->has_failed = true;
        return NULL;
    }
    return realloc(block, size);
}

// Returns the hash, or zero if the cluster has failed. Only the second rank's memory runs out.
static uint64_t run_short_of_memory(long allocations, bool *ran_out) {
    failing_heap heap = {.left = -1};
    qn_world_desc desc = silent;
    desc.allocator = (qn_allocator){resize_or_fail, &heap};
    test_rank rank;
    uint64_t hash = 0;
    if (join_ranks(&rank, 2, &desc)) {
        spawn_row(rank.world);
        qn_system_add(rank.world, &(qn_system_desc){.name = "mark",
                                                    .query = "@o, within(Position, 1, @o)",
                                                    .batch = mark_neighbours,
                                                    .context = &rank});
        heap.left = own_rank() == 1 ? allocations : -1;
        rank.cluster =
            qn_cluster_create(rank.world, &(qn_cluster_desc){"Position", 1, &rank.communicator});
        if (rank.cluster != NULL && qn_step(rank.world, 1) == QN_OK) {
            qn_cluster_hash(rank.cluster, &hash);
        }
        heap.left = -1;
        leave_ranks(&rank);
    }
    int any = heap.has_failed;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    *ran_out = any != 0;
    return from_first_rank(hash);
}

static void check_every_allocation_may_fail(void) {
    bool ran_out = false;
    const uint64_t hash = run_short_of_memory(-1, &ran_out);
    CHECK(hash != 0);
    long allocations = 0;
    do {
        const uint64_t result = run_short_of_memory(allocations++, &ran_out);
        CHECK(result == hash || (result == 0 && ran_out));
    } while (ran_out);
    CHECK(allocations > 50);
}

void check_failures(void) {
    int number = 1;
    while (from_first_rank(check_refused_case(number)) != 0) {
        number++;
    }
    CHECK(number > 50);
    check_system_is_refused(spawn_for_nobody, "cannot spawn until it has said for which entity");
    check_system_is_refused(mark_neighbours, "the order of changes to one entity's Seen is open");
    check_twins_are_never_mistaken();
    check_bad_beginnings();
    check_damaged_files();
    check_any_damage_is_refused();
    check_every_allocation_may_fail();
}
