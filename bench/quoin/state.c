// Snapshots and checkpoints.
#include "adapter.h"

#include <quoin/snapshot.h>

#include <stdio.h>

static qn_world *make_named_tree(size_t count) {
    qn_world *world = make_world(1);
    qn_entity *nodes = allocate(count, sizeof *nodes);
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "n%zu", i);
        nodes[i] = qn_spawn(world, QN(Name, {name}), QN(Position, position_of(i)),
                            QN(Velocity, velocity_of(i)));
        if (i > 0) {
            qn_link(world, nodes[i], ChildOf, nodes[parent_of(i)]);
        }
    }
    free(nodes);
    return world;
}

static uint64_t hash_named_tree(qn_world *world) {
    uint64_t sum = hash_all(world, Position) + hash_all(world, Velocity);
    for (qn_iter it = qn_query_iter(make_query(world, "Name ChildOf:Position")); qn_next(&it);) {
        const qn_name *name = qn_read(&it, Name);
        const Position *const *parent = qn_read_target(&it, ChildOf, Position);
        for (size_t i = 0; i < it.count; i++) {
            sum += strtoull(name[i].value + 1, NULL, 10) * bits_of(parent[i]);
        }
    }
    return sum;
}

static void snapshot(bench_sample *sample) {
    keep_heap_warm();
    qn_world *world = make_named_tree(sample->size.count);
    while (sample_repeat(sample)) {
        qn_world *loaded = make_world(1);
        size_t length = 0;
        sample_start(sample);
        void *bytes = qn_snapshot_save_bytes(world, NULL, &length);
        qn_snapshot_load(loaded, &(qn_snapshot_load_desc){.bytes = bytes, .length = length});
        sample_stop(sample, 1);
        sample->checksum += hash_named_tree(loaded);
        qn_memory_resize(world, bytes, 0);
        qn_world_destroy(loaded);
    }
    qn_world_destroy(world);
}

static void nudge_stretch(qn_world *world, const qn_entity *entities, bench_size size,
                          size_t turn) {
    const size_t first = stretch_of(size, turn);
    for (size_t i = first; i < first + size.batch; i++) {
        nudge_entity(world, entities[i]);
    }
}

// One stretch changes before each checkpoint, and another before each restore.
static void checkpoint(bench_sample *sample) {
    const bench_size size = sample->size;
    qn_world *world = make_world(1);
    qn_entity *entities = spawn_movers(world, size.count);
    qn_checkpoint *kept = qn_checkpoint_take(world);
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < size.passes; pass++) {
            nudge_stretch(world, entities, size, 2 * pass);
            sample_start(sample);
            qn_checkpoint *old = kept;
            kept = qn_checkpoint_take(world);
            qn_checkpoint_destroy(old);
            sample_stop(sample, 0);
            nudge_stretch(world, entities, size, 2 * pass + 1);
            sample_start(sample);
            qn_checkpoint_restore(world, kept);
            sample_stop(sample, 1);
        }
    }
    sample->checksum = hash_all(world, Position) + hash_all(world, Velocity);
    free(entities);
    qn_world_destroy(world);
}

const bench_case quoin_state_cases[] = {
    {"snapshot", snapshot, NULL},
    {"checkpoint", checkpoint, NULL},
    {0},
};
