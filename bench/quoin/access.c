// Reading and writing single entities in a random order.
#include "adapter.h"

static qn_entity *spawn_shuffled(qn_world *world, size_t count) {
    qn_entity *entities = spawn_movers(world, count);
    shuffle_handles(entities, sizeof *entities, count);
    return entities;
}

static uint64_t read_by_get(const qn_world *world, const qn_entity *entities, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += bits_of(qn_get(world, entities[i], Position));
    }
    return sum;
}

static uint64_t read_by_accessor(const qn_world *world, const qn_entity *entities, size_t count) {
    qn_accessor positions = qn_accessor_of(world, Position);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += bits_of(qn_access(positions, entities[i], Position));
    }
    return sum;
}

static void time_reading(bench_sample *sample,
                         uint64_t (*read)(const qn_world *, const qn_entity *, size_t)) {
    const bench_size size = sample->size;
    qn_world *world = make_world(1);
    qn_entity *entities = spawn_shuffled(world, size.count);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += read(world, entities, size.count);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    free(entities);
    qn_world_destroy(world);
}

static void get(bench_sample *sample) {
    time_reading(sample, read_by_get);
}

static void get_cached(bench_sample *sample) {
    time_reading(sample, read_by_accessor);
}

static void resource(bench_sample *sample) {
    const bench_size size = sample->size;
    qn_world *world = make_world(1);
    qn_set_resource(world, Position, position_of(1));
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sum += bits_of(qn_get_resource(world, Position));
            barrier();
        }
        sample_stop(sample, size.passes);
        sample->checksum += sum;
    }
    qn_world_destroy(world);
}

static uint64_t visit_changes(qn_query *reader) {
    uint64_t sum = 0;
    for (qn_iter it = qn_query_iter(reader); qn_next(&it);) {
        const Position *position = qn_read(&it, Position);
        for (size_t i = 0; i < it.count; i++) {
            sum += bits_of(&position[i]);
        }
    }
    return sum;
}

static void changed(bench_sample *sample) {
    const bench_size size = sample->size;
    qn_world *world = make_world(1);
    qn_entity *entities = spawn_shuffled(world, size.count);
    qn_query *reader = make_query(world, "Position, >Position");
    visit_changes(reader); // a first run sees everything
    size_t frame = 0;
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++, frame++) {
            const qn_entity *written = &entities[frame * size.batch % size.count];
            for (size_t i = 0; i < size.batch; i++) {
                qn_set(world, written[i], Position, position_of(frame + i));
            }
            sample->checksum += visit_changes(reader);
        }
        sample_stop(sample, size.passes);
    }
    free(entities);
    qn_world_destroy(world);
}

const bench_case quoin_access_cases[] = {
    {"get_10k", get, NULL},
    {"get_1m", get, NULL},
    {"get_cached", get_cached, NULL},
    {"resource", resource, NULL},
    {"changed_100", changed, NULL},
    {"changed_10k", changed, NULL},
    {0},
};
