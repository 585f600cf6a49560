// Reading and writing single entities in a random order.
#include "adapter.h"

static ecs_entity_t *new_shuffled(ecs_world_t *world, size_t count) {
    ecs_entity_t *entities = new_movers(world, count);
    shuffle_handles(entities, sizeof *entities, count);
    return entities;
}

static void get(bench_sample *sample) {
    const bench_size size = sample->size;
    ecs_world_t *world = make_flecs_world();
    ecs_entity_t *entities = new_shuffled(world, size.count);
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (size_t i = 0; i < size.count; i++) {
                sum += bits_of(ecs_get(world, entities[i], Position));
            }
        }
        sample_stop(sample, size.passes * size.count);
        sample->checksum += sum;
    }
    free(entities);
    ecs_fini(world);
}

// flecs caches by entity rather than by component.
static void get_cached(bench_sample *sample) {
    const bench_size size = sample->size;
    ecs_world_t *world = make_flecs_world();
    ecs_entity_t *entities = new_shuffled(world, size.count);
    ecs_ref_t *references = allocate(size.count, sizeof *references);
    for (size_t i = 0; i < size.count; i++) {
        references[i] = ecs_ref_init(world, entities[i], Position);
    }
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (size_t i = 0; i < size.count; i++) {
                sum += bits_of(ecs_ref_get(world, &references[i], Position));
            }
        }
        sample_stop(sample, size.passes * size.count);
        sample->checksum += sum;
    }
    free(references);
    free(entities);
    ecs_fini(world);
}

static void resource(bench_sample *sample) {
    const bench_size size = sample->size;
    ecs_world_t *world = make_flecs_world();
    Position value = position_of(1);
    ecs_singleton_set_ptr(world, Position, &value);
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sum += bits_of(ecs_singleton_get(world, Position));
        }
        sample_stop(sample, size.passes);
        sample->checksum += sum;
    }
    ecs_fini(world);
}

// flecs detects changes by table, so an observer lists the entities. No frame writes one twice,
// which spares it the check for repeats that the others make.
typedef struct change_list {
    ecs_entity_t *entities;
    size_t count;
} change_list;

static void list_change(ecs_iter_t *it) {
    change_list *changes = it->ctx;
    for (int32_t i = 0; i < it->count; i++) {
        changes->entities[changes->count++] = it->entities[i];
    }
}

static uint64_t visit_changes(ecs_world_t *world, change_list *changes) {
    uint64_t sum = 0;
    for (size_t i = 0; i < changes->count; i++) {
        sum += bits_of(ecs_get(world, changes->entities[i], Position));
    }
    changes->count = 0;
    return sum;
}

static void changed(bench_sample *sample) {
    const bench_size size = sample->size;
    ecs_world_t *world = make_flecs_world();
    ecs_entity_t *entities = new_shuffled(world, size.count);
    change_list changes = {.entities = allocate(size.batch, sizeof(ecs_entity_t))};
    ecs_observer(world, {.query.terms = {{.id = ecs_id(Position)}},
                         .events = {EcsOnSet},
                         .callback = list_change,
                         .ctx = &changes});
    size_t frame = 0;
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++, frame++) {
            const ecs_entity_t *written = &entities[frame * size.batch % size.count];
            for (size_t i = 0; i < size.batch; i++) {
                Position value = position_of(frame + i);
                ecs_set_ptr(world, written[i], Position, &value);
            }
            sample->checksum += visit_changes(world, &changes);
        }
        sample_stop(sample, size.passes);
    }
    ecs_fini(world);
    free(changes.entities);
    free(entities);
}

const bench_case flecs_access_cases[] = {
    {"get_10k", get, NULL},
    {"get_1m", get, NULL},
    {"get_cached", get_cached, NULL},
    {"resource", resource, NULL},
    {"changed_100", changed, NULL},
    {"changed_10k", changed, NULL},
    {0},
};
